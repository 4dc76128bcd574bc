"""Chats. A chat is a private session, so the session routes read it and add to it."""

from fastapi import Response

from airside_api.callers import Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.issues import Issue
from airside_protocol.resources.sessions import ChatCreate, ChatToIssue, Session
from airside_store.agents import roster
from airside_store.issues import records as issues
from airside_store.sessions import chats, records

router = make_router("chats")


@router.get("/chats", response_model=Page[Session])
async def list_chats(caller: Member, window: Paging, agent: str | None = None) -> Response:
    return reply(await chats.page(caller, window, await roster.find(caller, agent) if agent else None))


@router.post("/chats", status_code=201, response_model=Session)
async def start_chat(caller: Member, body: ChatCreate) -> Response:
    async with caller.write() as tx:
        return reply(await records.show(tx, await chats.start(tx, body)), 201)


@router.delete("/chats/{id}", status_code=204)
async def delete_chat(caller: Member, id: str) -> Response:
    async with caller.write() as tx:
        await chats.delete(tx, await chats.lock(tx, id))
    return no_content()


@router.post("/chats/{id}/issue", status_code=201, response_model=Issue)
async def turn_chat_into_issue(caller: Member, id: str, body: ChatToIssue) -> Response:
    """The conversation becomes the description, which the whole workspace can read."""
    async with caller.write() as tx:
        issue = await chats.to_issue(tx, await chats.lock(tx, id), body)
        return reply(await issues.show(tx, issue["key"]), 201)

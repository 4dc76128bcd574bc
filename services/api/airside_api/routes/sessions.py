"""Sessions."""

from uuid import UUID

from fastapi import Response

from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.sessions import (
    Activity,
    ActivityCreate,
    HostAllow,
    Message,
    PlanReplace,
    Prompt,
    Session,
    SessionNetwork,
)
from airside_store.issues import records as issues
from airside_store.network import refusals
from airside_store.sessions import activities, records, speaking, talking

router = make_router("sessions")


@router.get("/sessions", response_model=Page[Session])
async def list_sessions(caller: Colleague, window: Paging, issue: str | None = None, live: bool = False) -> Response:
    return reply(await records.page(caller, window, issue and (await issues.find(caller, issue))["id"], live))


@router.get("/sessions/{id}", response_model=Session)
async def show_session(caller: Colleague, id: str) -> Response:
    return reply(await records.show(caller, (await records.find(caller, id))["id"]))


@router.get("/sessions/{id}/activities", response_model=Page[Activity])
async def list_activities(
    caller: Colleague, id: str, window: Paging, after: int = 0, before: int | None = None, task: UUID | None = None
) -> Response:
    """`seq` counts from 1 with no gaps. With `before`, the newest page below it."""
    session = await records.find(caller, id)
    return reply(await activities.page(caller, session["id"], window, after, before, str(task) if task else None))


@router.post("/sessions/{id}/activities", status_code=201, response_model=Session)
async def post_activity(caller: Colleague, id: str, body: ActivityCreate) -> Response:
    """For the session's own agent, or the app that hosts it."""
    async with caller.write() as tx:
        session = await records.find(tx, id)
        await speaking.post(tx, session, body)
        return reply(await records.show(tx, session["id"]), 201)


@router.put("/sessions/{id}/plan", response_model=Session)
async def set_plan(caller: Colleague, id: str, body: PlanReplace) -> Response:
    """For the session's own agent, or the app that hosts it."""
    async with caller.write() as tx:
        session = await records.find(tx, id)
        await speaking.set_plan(tx, session, body)
        return reply(await records.show(tx, session["id"]))


@router.get("/sessions/{id}/prompts", response_model=Page[Prompt])
async def list_prompts(caller: Colleague, id: str, window: Paging) -> Response:
    return reply(await records.prompts(caller, (await records.find(caller, id))["id"], window))


@router.post("/sessions/{id}/prompts", status_code=201, response_model=Session)
async def prompt_session(caller: Member, id: str, body: Message) -> Response:
    """Steer the agent, or answer its open question. An approval is answered with `allow`; anything else denies."""
    async with caller.write() as tx:
        session = await records.lock(tx, await records.find(tx, id))
        await talking.say(tx, session, body)
        return reply(await records.show(tx, session["id"]), 201)


@router.get("/sessions/{id}/hosts", response_model=SessionNetwork)
async def show_hosts(caller: Colleague, id: str) -> Response:
    """The session's allow-list, if it has one, and the hosts that it was refused."""
    return reply(await refusals.show(caller, (await records.find(caller, id))["id"]))


@router.post("/sessions/{id}/hosts", response_model=SessionNetwork)
async def allow_host(caller: Member, id: str, body: HostAllow) -> Response:
    """It takes effect in the running task, and the agent is told."""
    async with caller.write() as tx:
        session = await records.lock(tx, await records.find(tx, id))
        await refusals.allow(tx, session, body["host"])
        return reply(await refusals.show(tx, session["id"]))


@router.delete("/sessions/{id}/hosts/{host}", response_model=SessionNetwork)
async def disallow_host(caller: Member, id: str, host: str) -> Response:
    async with caller.write() as tx:
        session = await records.lock(tx, await records.find(tx, id))
        await refusals.disallow(tx, session, host)
        return reply(await refusals.show(tx, session["id"]))


@router.post("/sessions/{id}/takeover", response_model=Session)
async def take_over_session(caller: Member, id: str) -> Response:
    async with caller.write() as tx:
        session = await records.lock(tx, await records.find(tx, id))
        await talking.take_over(tx, session)
        return reply(await records.show(tx, session["id"]))


@router.delete("/sessions/{id}/takeover", response_model=Session)
async def hand_back_session(caller: Member, id: str) -> Response:
    async with caller.write() as tx:
        session = await records.lock(tx, await records.find(tx, id))
        await talking.hand_back(tx, session)
        return reply(await records.show(tx, session["id"]))

"""Issues and their assignment."""

from fastapi import Response

from airside_api.callers import Colleague
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.issues import Assignment, Issue, IssueCreate, IssuePatch
from airside_store.issues import delegation, editing, records

router = make_router("issues")


@router.get("/issues", response_model=Page[Issue])
async def list_issues(caller: Colleague, window: Paging) -> Response:
    return reply(await records.page(caller, window))


@router.post("/issues", status_code=201, response_model=Issue)
async def create_issue(caller: Colleague, body: IssueCreate) -> Response:
    async with caller.write() as tx:
        issue = await editing.create(tx, body)
    return reply(await records.show(caller, issue["key"]), 201)


@router.get("/issues/{key}", response_model=Issue)
async def show_issue(caller: Colleague, key: str) -> Response:
    return reply(await records.show(caller, key))


@router.patch("/issues/{key}", response_model=Issue)
async def edit_issue(caller: Colleague, key: str, body: IssuePatch) -> Response:
    async with caller.write() as tx:
        await editing.update(tx, await records.lock(tx, key), body)
        return reply(await records.show(tx, key))


@router.post("/issues/{key}/assign", response_model=Issue)
async def assign_issue(caller: Colleague, key: str, body: Assignment) -> Response:
    async with caller.write() as tx:
        await delegation.assign(tx, await records.lock(tx, key), body)
        return reply(await records.show(tx, key))

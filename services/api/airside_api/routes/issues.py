"""Issues: lists, edits, assignment and the timeline."""

from typing import Annotated, Any, cast

from fastapi import Query, Response
from pydantic import BaseModel, Field

from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol import limits
from airside_protocol.resources.base import Page
from airside_protocol.resources.issues import (
    Assignment,
    BulkEdit,
    Facet,
    Happening,
    Issue,
    IssueCreate,
    IssueFilter,
    IssuePatch,
    Order,
    References,
    SearchResult,
)
from airside_protocol.resources.planning import ANY_CASE
from airside_protocol.states import Priority, StatusCategory
from airside_store.issues import delegation, editing, listing, records, search, timeline
from airside_store.paging import Window

router = make_router("issues")


class Filtering(BaseModel):
    """One model, since FastAPI reads it several times faster than as many parameters."""

    status: References = []
    category: list[Annotated[StatusCategory, ANY_CASE]] = []
    priority: list[Annotated[Priority, ANY_CASE]] = []
    assignee: References = []
    delegate: References = []
    label: References = []
    project: References = []
    parent: References = []

    @property
    def wanted(self) -> IssueFilter:
        return cast(IssueFilter, {name: getattr(self, name) for name in Filtering.model_fields})


class Listing(Filtering):
    order: Annotated[Order, ANY_CASE] = "created"
    limit: int = Field(50, ge=1, le=limits.PAGE_ROWS)
    cursor: str | None = Field(None, max_length=2000)


class Counting(Filtering):
    group_by: Annotated[Facet, ANY_CASE] = "status"


@router.get("/issues", response_model=Page[Issue])
async def list_issues(caller: Colleague, query: Annotated[Listing, Query()]) -> Response:
    """An issue matches if it has one of the values of each filter. `none` stands for no value."""
    return reply(await listing.page(caller, Window(query.limit, query.cursor or None), query.wanted, query.order))


@router.get("/issue-counts", response_model=dict[str, int])
async def count_issues(caller: Colleague, query: Annotated[Counting, Query()]) -> Response:
    """How many issues match, by the name of a status or priority, or else by id, or `none`."""
    return reply(await listing.counts(caller, query.wanted, query.group_by))


@router.post("/issues", status_code=201, response_model=Issue)
async def create_issue(caller: Colleague, body: IssueCreate) -> Response:
    return reply(await editing.create_and_show(caller, body), 201)


@router.post("/bulk-edits", response_model=Page[Issue])
async def edit_issues(caller: Colleague, body: BulkEdit) -> Response:
    async with caller.write() as tx:
        rows: Any = [{"resource": issue} for issue in await editing.update_many(tx, body)]
    return reply(Window(len(rows)).page(rows))


@router.get("/issues/{key}", response_model=Issue)
async def show_issue(caller: Colleague, key: str) -> Response:
    return reply(await records.show(caller, key))


@router.patch("/issues/{key}", response_model=Issue)
async def edit_issue(caller: Colleague, key: str, body: IssuePatch) -> Response:
    async with caller.write() as tx:
        await editing.update(tx, await records.lock(tx, key), body)
        return reply(await records.show(tx, key))


@router.delete("/issues/{key}", status_code=204)
async def delete_issue(caller: Member, key: str) -> Response:
    async with caller.write() as tx:
        await editing.delete(tx, await records.lock(tx, key))
    return no_content()


@router.post("/issues/{key}/assign", response_model=Issue)
async def assign_issue(caller: Colleague, key: str, body: Assignment) -> Response:
    async with caller.write() as tx:
        await delegation.assign(tx, await records.lock(tx, key), body)
        return reply(await records.show(tx, key))


@router.get("/issues/{key}/timeline", response_model=Page[Happening])
async def show_timeline(caller: Colleague, key: str, window: Paging) -> Response:
    return reply(await timeline.page(caller, (await records.find(caller, key))["id"], window))


@router.get("/search", response_model=Page[SearchResult])
async def search_issues(caller: Colleague, q: Annotated[str, Query(max_length=500)], window: Paging) -> Response:
    """Issues whose title, description or one of whose comments has every word of `q`."""
    return reply(await search.page(caller, q, window))

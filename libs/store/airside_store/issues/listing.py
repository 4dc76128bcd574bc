"""Lists and counts of the issues that match a filter."""

from collections.abc import Mapping
from typing import cast

from airside_protocol.resources.issues import Facet, IssueFilter, Order
from airside_store import actors, queries
from airside_store.database import Caller
from airside_store.issues import labels, projects, records, statuses
from airside_store.paging import Window, as_id

sql = queries.load(__file__)


async def page(caller: Caller, window: Window, wanted: IssueFilter | None = None, order: Order = "created") -> str:
    resolved = await resolve(caller, wanted or {})
    if order == "manual" and [*resolved] == ["status"] and len(resolved["status"]) == 1:
        # One index serves a board's column whatever is in it, so its plan can be kept.
        return window.page(await sql.column(caller, status=resolved["status"][0], **window.arguments))
    return window.page(await sql.page(caller, filter=resolved, order=order, **window.arguments))


async def counts(caller: Caller, wanted: IssueFilter, facet: Facet) -> str:
    return str(await sql.counts(caller, filter=await resolve(caller, wanted), facet=facet))


async def resolve(caller: Caller, wanted: IssueFilter) -> dict[str, list[str | None]]:
    """The filter as the database's `issue_filter`. A name that is not known is an error, not an empty list."""
    given = cast(Mapping[str, list[str]], wanted)
    return {field: [await _value(caller, field, name) for name in names] for field, names in given.items() if names}


async def _value(caller: Caller, field: str, name: str) -> str | None:
    if field == "status":
        return name if name in statuses.CATEGORIES else (await statuses.find(caller, name))["name"]
    if field in ("category", "priority") or as_id(name):
        return name.lower()
    if name.lower() == "none":
        return None
    if field in ("assignee", "delegate"):
        row = await actors.find(caller, name, ("member" if field == "assignee" else "agent",))
    else:
        row = await {"label": labels.find, "project": projects.find, "parent": records.find}[field](caller, name)
    return str(row["id"])

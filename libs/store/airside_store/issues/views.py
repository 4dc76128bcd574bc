"""Saved views: a member's own, and those shared with the workspace."""

from typing import Any
from urllib.parse import parse_qs, urlencode

from airside_protocol.problems import Conflict, Forbidden, NotFound
from airside_protocol.resources.issues import IssueFilter
from airside_protocol.resources.planning import ViewCreate, ViewPatch
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import listing
from airside_store.paging import Window, as_id

sql = queries.load(__file__)


async def find(caller: Caller, reference: str) -> Row:
    """By id or by name, where the caller's own comes before a shared one."""
    views: list[Row] = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    views = [view for view in views if view["owner_id"] == caller.actor_id] or views
    if not views:
        raise NotFound("view_not_found", f"No view is called '{reference}'; `airside view list` shows them.")
    if len(views) > 1:
        candidates = ", ".join(view["id"] for view in views)
        raise Conflict("ambiguous_name", f"Several shared views are called '{reference}'; use one of {candidates}.")
    return views[0]


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def create(tx: Transaction, fields: ViewCreate) -> str:
    shared = fields.get("shared", False)
    query = await _with_ids(tx, fields["query"])
    view_id: str = await sql.create(tx, name=fields["name"].strip(), query=query, shared=shared)
    tx.emit("view.created", view_id, private_to=None if shared else tx.actor_id)
    return view_id


async def update(tx: Transaction, view: Row, fields: ViewPatch) -> str:
    _require_owner(tx, view)
    name = fields["name"].strip() if "name" in fields else None
    query = await _with_ids(tx, fields["query"]) if "query" in fields else None
    await sql.update(tx, id=view["id"], name=name, query=query, shared=fields.get("shared"))
    tx.emit("view.updated", view["id"], private_to=None if view["shared"] or fields.get("shared") else tx.actor_id)
    return str(await sql.show(tx, id=view["id"]))


async def delete(tx: Transaction, view: Row) -> None:
    _require_owner(tx, view)
    await sql.delete(tx, id=view["id"])
    tx.emit("view.deleted", view["id"], private_to=None if view["shared"] else tx.actor_id)


async def _with_ids(caller: Caller, query: str) -> str:
    """Names become ids, so that a view outlives a renaming and reads the same in the CLI and the web app."""
    parts: Any = parse_qs(query)
    wanted: Any = {field: names for field, names in parts.items() if field in IssueFilter.__annotations__}
    parts |= {field: [v or "none" for v in values] for field, values in (await listing.resolve(caller, wanted)).items()}
    return urlencode(parts, doseq=True)


def _require_owner(tx: Transaction, view: Row) -> None:
    if view["owner_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_yours", "Only its owner or an admin can change a shared view; save a copy of your own.")

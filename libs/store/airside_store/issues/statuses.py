"""Statuses: the seven built-in ones, and a workspace's own, each of which behaves as one of the seven."""

from typing import get_args

from airside_protocol.problems import Conflict, Problem
from airside_protocol.resources.planning import StatusCreate
from airside_protocol.states import StatusCategory
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window

sql = queries.load(__file__)

CATEGORIES: tuple[str, ...] = get_args(StatusCategory)
CLOSED = ("done", "cancelled")


async def find(caller: Caller, name: str) -> Row:
    """Its `name`, `category` and `resource`. "In Progress", "in-progress" and "in_progress" are the same."""
    status: Row | None = await sql.find(caller, name=name.strip())
    if status is None:
        raise Problem("unknown_status", f"There is no status '{name}'; choose one of {await sql.names(caller)}.")
    return status


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, categories=CATEGORIES, **window.arguments))


async def create(tx: Transaction, fields: StatusCreate) -> None:
    await sql.create(tx, name=fields["name"].strip(), category=fields["category"])
    tx.emit("status.created", name=fields["name"].strip())


async def rename(tx: Transaction, status: Row, name: str) -> None:
    _require_custom(status)
    await sql.rename(tx, name=status["name"], new_name=name.strip())
    tx.emit("status.updated", name=name.strip(), was=status["name"])


async def delete(tx: Transaction, status: Row) -> None:
    """Its issues take the built-in status that it behaved as."""
    _require_custom(status)
    changes = {"status": {"from": status["name"], "to": status["category"]}}
    for issue_id in await sql.vacate(tx, name=status["name"]):
        tx.emit("issue.updated", issue_id, issue_id=issue_id, changes=changes, quiet=True)
    await sql.delete(tx, name=status["name"])
    tx.emit("status.deleted", name=status["name"])


def _require_custom(status: Row) -> None:
    if status["name"] == status["category"]:
        raise Conflict("built_in_status", f"{status['name']} is built in, so it cannot be renamed or deleted.")

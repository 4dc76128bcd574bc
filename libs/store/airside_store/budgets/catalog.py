"""Creating, changing and deleting budgets."""

from typing import Any

from airside_protocol.problems import NotFound
from airside_protocol.resources.budgets import BudgetCreate, BudgetPatch
from airside_store import actors, queries
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import projects
from airside_store.paging import Window, as_id

sql = queries.load(__file__)

WATCH = "budgets.watch"

_DEFAULTS = {"per": "month", "assumed_ticks_per_token": 150_000}  # $15 for a million tokens


async def find(caller: Caller, reference: str) -> Row:
    budget: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if budget is None:
        raise NotFound("budget_not_found", f"No budget is called '{reference}'; `airside budget list` shows them.")
    return budget


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def create(tx: Transaction, fields: BudgetCreate) -> str:
    budget_id: str = await sql.create(tx, columns=_DEFAULTS | await _columns(tx, fields))
    _announce(tx, "budget.created", budget_id, fields["name"])
    return budget_id


async def update(tx: Transaction, budget: Row, fields: BudgetPatch) -> None:
    await sql.update(tx, id=budget["id"], columns=await _columns(tx, fields))
    _announce(tx, "budget.updated", budget["id"], budget["name"])


async def delete(tx: Transaction, budget: Row) -> None:
    await sql.delete(tx, id=budget["id"])
    _announce(tx, "budget.deleted", budget["id"], budget["name"])


def _announce(tx: Transaction, type: str, budget_id: str, name: str) -> None:
    tx.emit(type, budget_id, name=name)
    tx.after_commit(WATCH)


async def _columns(tx: Transaction, fields: BudgetCreate | BudgetPatch) -> dict[str, Any]:
    columns: dict[str, Any] = {**fields}
    if "name" in fields:
        columns["name"] = fields["name"].strip()
    if "agent" in fields:
        columns["agent_id"] = fields["agent"] and (await actors.find(tx, fields["agent"], ("agent",)))["id"]
    if "project" in fields:
        columns["project_id"] = fields["project"] and (await projects.find(tx, fields["project"]))["id"]
    return columns

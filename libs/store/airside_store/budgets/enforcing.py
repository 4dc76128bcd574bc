"""Warning at 80% of a budget. At 100%, tasks at work are stopped, and those that have not begun wait."""

from airside_protocol.resources.budgets import TICKS_PER_DOLLAR
from airside_store import queries
from airside_store.budgets.catalog import WATCH
from airside_store.database import Database, Row, Transaction
from airside_store.sessions import activities
from airside_store.tasks import endings, queue

sql = queries.load(__file__)

_WARNING_PERCENT = 80
_HOLD = "its budget to be raised or to renew: "


async def enforce(tx: Transaction, task: Row) -> bool:
    """Apply its budgets to a locked task. True if it may not go on."""
    standings: list[Row] = await sql.standings(tx, id=task["id"], least=_WARNING_PERCENT)
    for budget in standings:
        await _tell(tx, task, budget)
    spent = next((budget for budget in standings if budget["percent"] >= 100), None)
    if not task["live"]:
        return True
    if task["status"] == "queued":
        if await sql.hold(tx, id=task["id"], hold=spent and _HOLD + spent["name"], like=f"{_HOLD}%"):
            activities.announce(tx, task, "task.updated")
            tx.dispatch()
    elif spent:
        queue.order(tx, "stop", await sql.place(tx, id=task["id"]))
        message = f"The budget {spent['name']} is used up: {_figures(spent)}."
        await endings.give_up(tx, task, endings.describe("budget_exceeded", message))
    return spent is not None


async def watch(db: Database) -> None:
    """Stop the tasks whose budget others have used up, and release those whose budget has room again."""
    for row in await sql.out_of_step(db, like=f"{_HOLD}%"):
        async with db.system(row["workspace_id"]).write() as tx:
            if task := await queue.lock(tx, row["id"]):
                await enforce(tx, task)


async def _tell(tx: Transaction, task: Row, budget: Row) -> None:
    percent = 100 if budget["percent"] >= 100 else _WARNING_PERCENT
    occasion = str(budget["starts"] or task["id"])
    members = await sql.warn(tx, id=budget["id"], occasion=occasion, percent=percent, sponsor_id=task["sponsor_id"])
    if members is None:
        return
    if percent == 100:
        title, sequel = f"The budget {budget['name']} is used up", "The work that it covers has stopped."
        tx.after_commit(WATCH)
    else:
        title, sequel = f"The budget {budget['name']} has reached {percent}%", "Work stops at 100%."
    issue_id = task["issue_id"] if budget["per"] == "task" else None
    tx.emit("notice", budget["id"], issue_id=issue_id, to=members, title=title, body=f"{_figures(budget)}. {sequel}")


def _dollars(ticks: int) -> str:
    return f"${ticks / TICKS_PER_DOLLAR:,.2f}"


def _figures(budget: Row) -> str:
    parts = []
    if budget["cost_ticks"]:
        parts.append(f"{_dollars(budget['spent_ticks'])} of {_dollars(budget['cost_ticks'])}")
    if budget["tokens"]:
        parts.append(f"{budget['spent_tokens']:,} of {budget['tokens']:,} tokens")
    estimate = ", in part estimated" if budget["estimated"] else ""
    return f"{' and '.join(parts)} for the {budget['per']}{estimate}"

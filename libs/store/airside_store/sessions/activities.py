"""A session's immutable lines."""

import orjson
from pydantic import TypeAdapter

from airside_protocol.reports import Activity
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window

sql = queries.load(__file__)

_LINES = TypeAdapter(list[Activity])


def announce(tx: Transaction, task: Row, type: str, **data: object) -> None:
    """Emit an event about a task or its session, to those who may see them."""
    subject = task["id" if type.startswith("task.") else "session_id"]
    tx.emit(type, subject, issue_id=task["issue_id"], private_to=task["private_to"], **data)


async def append(tx: Transaction, task: Row, activities: list[Activity], attempt: int | None = None) -> bool:
    """Add to the session of a locked task. True if an elicitation of the attempt at work became its open question."""
    attempt = task["attempt"] if attempt is None else attempt
    rows = orjson.Fragment(_LINES.dump_json(activities, exclude_none=True))
    place = {"session_id": task["session_id"], "task_id": task["id"], "attempt": attempt}
    last = await sql.append(tx, **place, rows=rows, count=len(activities))
    first = last - len(activities) + 1
    agent = tx.acting_as(task["agent_id"], "agent")
    announce(agent, task, "activity.created", first=first, last=last)
    questions = [seq for seq, activity in enumerate(activities, first) if activity.type == "elicitation"]
    if asks := bool(questions and task["live"] and attempt == task["attempt"]):
        await sql.ask(tx, session_id=task["session_id"], seq=questions[-1])
        announce(agent, task, "session.asked", seq=questions[-1], sponsor_id=task["sponsor_id"])
    return asks


async def close_question(tx: Transaction, session_id: str) -> None:
    await sql.ask(tx, session_id=session_id, seq=None)


async def page(
    caller: Caller, session_id: str, window: Window, after: int, before: int | None, task_id: str | None
) -> str:
    """Oldest first. With `before`, the newest page below it, and the cursor leads further back."""
    if before is None:
        return window.page(
            await sql.after(caller, session_id=session_id, after=after, task_id=task_id, **window.arguments)
        )
    rows = await sql.before(caller, session_id=session_id, before=before, **window.arguments)
    return window.page(rows, reverse=True)

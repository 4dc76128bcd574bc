"""Stopping tasks, and withdrawing the prompts that they were for."""

from typing import Literal

from airside_protocol.reports import Activity
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.sessions import activities
from airside_store.tasks import queue

sql = queries.load(__file__)


async def cancel(tx: Transaction, task: Row, outcome: Literal["stopped", "withdrawn"]) -> None:
    """End a locked, live task. Its agent's token dies here, and its daemon confirms once the work is saved."""
    place = await sql.cancel(tx, id=task["id"], outcome=outcome, machine_id=task["machine_id"])
    await activities.close_question(tx, task["session_id"])
    if task["status"] == "queued" or task["hosted"]:
        await activities.append(tx, task, [Activity(type="response", signal="stop", body="Stopped.")])
    if task["status"] != "queued":
        queue.order(tx, "stop", place)
    activities.announce(tx, task, "task.cancelled", outcome=outcome)
    queue.vacate(tx, task)


async def stop_session(tx: Transaction, session_id: str) -> None:
    if task_id := await sql.live_task_of(tx, session_id=session_id):
        await cancel(tx, await queue.lock(tx, task_id), "stopped")


async def withdraw_issue(tx: Transaction, issue_id: str, only_agent_id: str | None = None) -> None:
    """On a locked issue, cancel the live tasks and withdraw the pending prompts, of every agent or of one."""
    await _withdraw(tx, await sql.busy_on_issue(tx, issue_id=issue_id, agent_id=only_agent_id))


async def withdraw_agent(tx: Transaction, agent_id: str) -> None:
    await _withdraw(tx, await sql.busy_for_agent(tx, agent_id=agent_id))


async def withdraw_sponsored(tx: Transaction, member_id: str) -> None:
    """Nothing goes on running on the authority of a member who was removed."""
    await _withdraw(tx, await sql.busy_for_member(tx, sponsor_id=member_id))


async def _withdraw(tx: Transaction, latest_task_ids: list[str]) -> None:
    for task_id in latest_task_ids:
        task = await queue.lock(tx, task_id)
        await sql.withdraw_prompts(tx, session_id=task["session_id"])
        if task["live"] and task["id"] != tx.task_id:
            await cancel(tx, task, "withdrawn")
        else:
            await dismiss(tx, task)


async def dismiss(tx: Transaction, task: Row) -> None:
    """Let a session's latest task wait on nobody any more, with its question or with its failure."""
    await sql.dismiss(tx, id=task["id"])
    await activities.close_question(tx, task["session_id"])
    activities.announce(tx, task, "session.updated")

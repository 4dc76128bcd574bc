"""What a member can do to a task: stop it, or retry it."""

from airside_protocol.problems import Conflict
from airside_store import queries
from airside_store.agents import access
from airside_store.database import Row, Transaction
from airside_store.tasks import cancelling, queue

sql = queries.load(__file__)


async def stop(tx: Transaction, task: Row) -> None:
    """Stopping a task that has ended withdraws the question that it was parked on, or dismisses its failure."""
    if task["id"] == tx.task_id:
        raise Conflict("own_task", "An agent cannot stop its own task; it ends when the agent finishes.")
    if task["live"]:
        await cancelling.cancel(tx, task, "stopped")
    elif task["outcome"] in ("parked", "failed") and await sql.is_latest(tx, id=task["id"]):
        await cancelling.dismiss(tx, task)


async def retry(tx: Transaction, task: Row) -> str:
    """Give the task's prompts to a new task, and return its id."""
    await access.require(tx, task["agent_id"])
    if await sql.session_is_busy(tx, session_id=task["session_id"]):
        raise Conflict("task_live", "This session has a task that has not ended; stop it first, or wait.")
    await sql.prompt_again(tx, id=task["id"], session_id=task["session_id"], issue_id=task["issue_id"])
    again = await queue.enqueue(tx, task["session_id"], None if task["issue_id"] else task["priority"])
    if again is None:
        raise Conflict("nothing_to_retry", "A later task has dealt with this one's prompts; comment to ask for more.")
    return str(again["id"])

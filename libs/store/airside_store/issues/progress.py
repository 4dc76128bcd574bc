"""An issue's status: as someone sets it, and as its delegate's tasks move it."""

from collections.abc import Sequence

from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.issues import parents, records, statuses, waking
from airside_store.tasks import cancelling

sql = queries.load(__file__)


async def set_status(tx: Transaction, issue: Row, name: str) -> None:
    status = await statuses.find(tx, name)
    if tx.type == "agent" and status["category"] in statuses.CLOSED and await sql.may_have_changes(tx, id=issue["id"]):
        await sql.close_when_clean(tx, id=issue["id"], status=status["name"])
        status = await statuses.find(tx, "in_review")
    if status["name"] == issue["status"]:
        return
    if tx.type != "agent":
        await sql.hold_status(tx, id=issue["id"])
    was = issue["category"]
    issue = await _write(tx, issue, status["name"], status["category"])
    if issue["category"] in statuses.CLOSED and was not in statuses.CLOSED:
        await cancelling.withdraw_issue(tx, issue["id"])
        for blocked_id in await sql.waiting_on(tx, id=issue["id"]):
            await waking.start_if_ready(tx, await records.lock_by_id(tx, blocked_id))
        if issue["parent_id"]:
            await parents.wake_if_ready(tx, issue["parent_id"])
    elif issue["category"] in ("todo", "in_progress"):
        await waking.start_if_ready(tx, issue)


async def _write(tx: Transaction, issue: Row, status: str, category: str) -> Row:
    changed: Row = await sql.write(tx, id=issue["id"], status=status, category=category)
    changes = {"status": {"from": issue["status"], "to": status}}
    tx.emit("issue.updated", issue["id"], issue_id=issue["id"], changes=changes, category=category)
    return changed


async def _follow(tx: Transaction, task: Row, sources: Sequence[str], target: str) -> None:
    own = [task["issue_id"]] if task["is_delegate"] and task["moves_status"] else []
    for issue_id in own + task["carries"]:
        issue = await sql.lock(tx, id=issue_id, finishing=target == "in_review")
        if issue is None or issue["delegate_id"] != task["agent_id"]:
            continue
        if issue["waits"] != issue["awaits_sub_issues"]:
            await sql.await_sub_issues(tx, id=issue_id, waits=issue["waits"])
        if issue["category"] in sources and not issue["waits"]:
            await _write(tx.acting_as(task["agent_id"], "agent", task["sponsor_id"]), issue, target, target)


async def task_started(tx: Transaction, task: Row) -> None:
    await _follow(tx, task, ("todo", "in_review", "blocked"), "in_progress")


async def task_completed(tx: Transaction, task: Row) -> None:
    """The task's agent has finished, and no more work follows."""
    if task["closes_as"] and task["moves_status"] and not await sql.may_have_changes(tx, id=task["issue_id"]):
        agent = tx.acting_as(task["agent_id"], "agent", task["sponsor_id"])
        await set_status(agent, await records.lock_by_id(tx, task["issue_id"]), task["closes_as"])
    await _follow(tx, task, ("todo", "in_progress"), "in_review")


async def task_failed(tx: Transaction, task: Row) -> None:
    await _follow(tx, task, ("todo", "in_progress", "in_review"), "blocked")

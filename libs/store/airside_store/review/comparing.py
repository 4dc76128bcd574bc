"""Giving one issue to several agents at once, and keeping one's work."""

from airside_protocol.problems import Conflict, Problem
from airside_protocol.resources.review import Comparison
from airside_store import actors, queries
from airside_store.agents import access
from airside_store.database import Row, Transaction
from airside_store.issues import delegation, progress, statuses, waking
from airside_store.issues import records as issues
from airside_store.tasks import cancelling

sql = queries.load(__file__)


async def start(tx: Transaction, issue: Row, request: Comparison) -> None:
    """The delegate carries on as one of the rivals. Without one, the first agent named becomes it."""
    key, delegate_id = issue["key"], issue["delegate_id"]
    if issue["category"] in ("backlog", *statuses.CLOSED):
        raise Conflict("not_started", f"{key} is {issue['status']}; move it to todo first.")
    named = [(await actors.find(tx, name, ("agent",)))["id"] for name in request["agents"]]
    rivals = list(dict.fromkeys([delegate_id or named[0], *named]))
    if len(rivals) < 2:
        raise Problem("invalid", "A comparison needs two different agents, of which the delegate is one.")
    for agent_id in set(rivals) - {delegate_id}:
        await access.require(tx, agent_id, online=not request.get("when_online"))
    if delegate_id is None:
        await delegation.delegate(tx, issue, rivals[0], keep_others=True)
        issue = await issues.lock_by_id(tx, issue["id"])
    if issue["awaiting_start"]:
        raise Conflict("not_started", f"{key} is blocked by another issue; finish that one first.")
    text = f"Do what {key} asks, on your own. Other agents are trying it too, and a member will keep one result."
    for agent_id in set(await sql.enter(tx, issue_id=issue["id"], agent_ids=rivals)) - {rivals[0]}:
        await waking.wake(tx, issue, agent_id, "assignment", text)
    tx.emit("comparison.started", issue["id"], issue_id=issue["id"])


async def keep(tx: Transaction, session: Row) -> None:
    """Make the agent of a locked session the delegate, and stop its rivals. Their branches stay."""
    if session["part"] not in ("rival", "set_aside"):
        raise Conflict("not_compared", "That session is not one of a comparison's; see `airside issue compare`.")
    outcome = await sql.outcome(tx, id=session["task_id"])
    if outcome is None:
        raise Conflict("still_working", "The agent is still at work; wait for its task to end, or stop it.")
    await access.require(tx, session["agent_id"])
    issue = await settle(tx, session)
    if issue["category"] in ("todo", "in_progress", "in_review", "blocked"):
        await progress.set_status(tx, issue, "blocked" if outcome == "failed" else "in_review")


async def settle(tx: Transaction, kept: Row) -> Row:
    """End the comparison in favour of a locked session. Gives the issue."""
    issue_id = kept["issue_id"]
    for agent_id in await sql.set_aside_others(tx, issue_id=issue_id, id=kept["id"]):
        await cancelling.withdraw_issue(tx, issue_id, only_agent_id=agent_id)
    await delegation.adopt(tx, await issues.lock_by_id(tx, issue_id), kept["agent_id"])
    tx.emit("comparison.settled", kept["id"], issue_id=issue_id)
    return await issues.lock_by_id(tx, issue_id)


async def rival_ended(tx: Transaction, issue: Row) -> None:
    """The delegate's failure does not block an issue that a rival has finished."""
    if issue["category"] == "blocked" and await sql.only_delegate_failed(tx, issue_id=issue["id"]):
        await progress.set_status(tx, issue, "in_review")

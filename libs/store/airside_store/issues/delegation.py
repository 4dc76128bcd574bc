"""Assigning an issue to a member, and delegating it to an agent."""

from airside_protocol.problems import Conflict
from airside_protocol.resources.issues import Assignment
from airside_store import queries, squads
from airside_store.agents import access
from airside_store.connectors import mandates
from airside_store.consent import handing_on
from airside_store.database import Row, Transaction
from airside_store.issues import progress, waking
from airside_store.tasks import cancelling

sql = queries.load(__file__)


async def assign(tx: Transaction, issue: Row, request: Assignment) -> None:
    await mandates.require_more_work(tx, unless_on=issue["id"])
    await handing_on.mark(tx, issue["id"])
    if request["to"] is None:
        await _clear(tx, issue, keep_assignee=request.get("role") == "delegate")
        return
    actor, squad_id = await squads.recipient(tx, request["to"])
    if actor["type"] == "member":
        if not actor["active"]:
            raise Conflict("member_removed", f"{actor['name']} is no longer a member; choose another.")
        await _write(tx, issue, actor["id"], issue["delegate_id"])
    elif actor["id"] != issue["delegate_id"]:
        await access.require(tx, actor["id"], online=not request.get("when_online"))
        await delegate(tx, issue, actor["id"], keep_others=request.get("keep_others", False), squad_id=squad_id)
    elif squad_id not in (None, issue["squad_id"]):
        await access.require(tx, actor["id"])
        await waking.start_if_ready(tx, await sql.lead_squad(tx, id=issue["id"], squad_id=squad_id))


async def delegate(
    tx: Transaction, issue: Row, agent_id: str, *, keep_others: bool = False, squad_id: str | None = None
) -> None:
    """Make the agent the delegate, starting from the last delegate's work. The caller has checked who may use it."""
    current = issue["delegate_id"]
    previous = current or issue["former_delegate_id"]
    if current or not keep_others:
        await cancelling.withdraw_issue(tx, issue["id"], only_agent_id=current if keep_others else None)
    issue = await _write(tx, issue, issue["assignee_id"] or tx.member_id, agent_id, squad_id)
    if previous:
        await sql.hand_over(tx, id=issue["id"], previous_id=previous, agent_id=agent_id)
    if agent_id == tx.actor_id:
        if task := await sql.carry_on(tx, id=issue["id"]):
            await progress.task_started(tx, task)
    else:
        await waking.start_if_ready(tx, issue)


async def adopt(tx: Transaction, issue: Row, agent_id: str, squad_id: str | None = None) -> None:
    """Make an agent the delegate, and start nothing."""
    await _write(tx, issue, issue["assignee_id"] or tx.member_id, agent_id, squad_id)
    await sql.already_started(tx, id=issue["id"])


async def _clear(tx: Transaction, issue: Row, *, keep_assignee: bool) -> None:
    await cancelling.withdraw_issue(tx, issue["id"])
    await _write(tx, issue, issue["assignee_id"] if keep_assignee else None, None)


async def _write(
    tx: Transaction, issue: Row, assignee_id: str | None, delegate_id: str | None, squad_id: str | None = None
) -> Row:
    roles = {"assignee": assignee_id, "delegate": delegate_id}
    if all(issue[f"{role}_id"] == actor_id for role, actor_id in roles.items()):
        return issue
    changed: Row = await sql.write(
        tx, id=issue["id"], assignee_id=assignee_id, delegate_id=delegate_id, squad_id=squad_id
    )
    changes = {role: changed[f"{role}_change"] for role, actor_id in roles.items() if issue[f"{role}_id"] != actor_id}
    tx.emit("issue.updated", issue["id"], issue_id=issue["id"], changes=changes)
    return changed

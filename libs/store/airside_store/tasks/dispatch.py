"""Offering tasks to machines, and their claims."""

from airside_protocol import subjects
from airside_protocol.briefs import AskPrompts, Brief, Claim, Prompts
from airside_protocol.failures import AttemptFailed
from airside_protocol.leases import Order
from airside_protocol.problems import Conflict
from airside_protocol.reports import Failure
from airside_protocol.wire import AttemptId
from airside_store import queries, vault
from airside_store.budgets import enforcing
from airside_store.consent import approvals
from airside_store.database import Database, Row, Transaction
from airside_store.network import allow_lists
from airside_store.paging import as_id
from airside_store.sessions import activities, briefs
from airside_store.tasks import endings, queue

sql = queries.load(__file__)

OFFERS_PER_TURN = 20
"""After this many, other workspaces get their turn."""


async def offer(db: Database, workspace_id: str) -> int:
    offers = await sql.offer(db, workspace_id=workspace_id, seconds=db.clocks.offer, most=OFFERS_PER_TURN)
    for row in offers:
        order = Order(type="offer", task_id=row["task_id"], attempt=row["attempt"])
        await db.publish(subjects.orders(row["machine_id"], row["lease_id"]), order.model_dump_json().encode())
    return len(offers)


async def workspaces_with_waiting_tasks(db: Database) -> list[str]:
    return list(await sql.workspaces_with_waiting_tasks(db))


def _is_at_work(task: Row | None, machine: Row, attempt: AttemptId) -> bool:
    if task is None or task["status"] == "queued":
        return False
    return bool(task["machine_id"] == machine["id"] and task["attempt"] == attempt.attempt)


async def claim(db: Database, machine: Row, request: Claim) -> Brief:
    async with db.system(machine["workspace_id"]).write() as tx:
        task = await queue.lock(tx, request.task_id)
        if task is None or task["machine_id"] != machine["id"]:
            raise Conflict("not_offered", "This task is not offered to this machine.")
        if not (task["has_budgets"] and task["status"] == "queued" and await enforcing.enforce(tx, task)):
            try:
                return await _open_attempt(tx, task, machine, request)
            except briefs.Unapproved:
                await approvals.await_owner(tx, task)
            except vault.Unreadable as problem:
                await endings.give_up(tx, task, endings.describe("agent_error", problem.detail))
            except AttemptFailed as failed:
                await endings.fail(
                    tx, await queue.lock(tx, task["id"]), Failure(code=failed.code, message=failed.message)
                )
    raise Conflict("not_offered", "This task waits for its budget or for approval, or cannot be run.")


async def _open_attempt(tx: Transaction, task: Row, machine: Row, request: Claim) -> Brief:
    first = task["status"] == "queued" and task["attempt"] == request.attempt - 1
    if not first and not _is_at_work(task, machine, request):
        raise Conflict("not_offered", "This attempt is not the one that is offered.")
    brief = await briefs.write(tx, task, machine, request.attempt)
    await sql.claim(tx, id=task["id"], attempt=request.attempt, home_id=machine["home_id"])
    brief = await allow_lists.add_to_brief(tx, task, machine, request, brief)
    await sql.open_attempt(
        tx, id=task["id"], attempt=request.attempt, machine_id=machine["id"], token_hash=request.token_hash,
        movable=brief.movable, asks=brief.agent.approval == "ask",
        owner_id=None if machine["shared"] else machine["owner_id"],
    )  # fmt: skip
    if first:
        activities.announce(tx, task, "task.dispatched")
    return brief


async def pending_prompts(db: Database, machine: Row, request: AskPrompts) -> Prompts:
    system = db.system(machine["workspace_id"])
    task = await sql.state(system, id=as_id(request.task_id))
    if not _is_at_work(task, machine, request):
        return Prompts(pending=[])
    pending = await briefs.pending_prompts(system, task, machine)
    reply = Prompts(pending=pending, awaiting_answer=task["question_seq"] is not None)
    return await allow_lists.add_to_prompts(system, task, request, reply)

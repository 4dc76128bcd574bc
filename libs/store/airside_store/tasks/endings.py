"""How an attempt ends, and what follows: a comment, the next task, a retry, a fallback or a failure."""

import random
from datetime import datetime

from airside_protocol import limits
from airside_protocol.failures import POLICIES, FailureCode
from airside_protocol.reports import Activity, Failure, Finished
from airside_protocol.states import ActorType
from airside_protocol.wire import AttemptId
from airside_store import queries
from airside_store.agents import access
from airside_store.autopilots import pausing
from airside_store.comments import posting, responses
from airside_store.database import Row, Transaction
from airside_store.issues import delegation, progress, records
from airside_store.review import left_out
from airside_store.sessions import activities
from airside_store.tasks import queue

sql = queries.load(__file__)

_OFFLINE = ("runtime_offline", "lease_expired")
_RESTARTED = Failure(code="daemon_restarted", message="The daemon stopped in the middle of the task.")


def describe(code: FailureCode, message: str) -> dict[str, str]:
    return {"code": code, "message": message, "next_step": POLICIES[code].next_step}


async def finish(tx: Transaction, task: Row, attempt: int, report: Finished) -> None:
    """Act on an attempt's last report. A late result is accepted until a later attempt has been claimed."""
    ended = await _end_attempt(tx, task, attempt)
    if task["attempt"] != attempt:
        return
    if report.deliveries:
        deliveries = [delivery.model_dump() for delivery in report.deliveries]
        await sql.deliver(tx, id=task["id"], attempt=attempt, session_id=task["session_id"], deliveries=deliveries)
    if task["issue_id"] and any(delivery.only_left_out for delivery in report.deliveries):
        await left_out.announce(await _as_sponsor(tx, task, tx.workspace_id), task, report.deliveries)
        task = await queue.lock(tx, task["id"])
    if task["live"] and report.outcome in ("completed", "parked"):
        await complete(tx, task, ended["response"], parked=report.outcome == "parked")
    elif task["status"] in ("dispatched", "running"):
        await fail(tx, task, report.failure or _RESTARTED)
    else:
        if task["status"] == "cancelled":
            await responses.keep(await _as_sponsor(tx, task, task["agent_id"]), task)
        activities.announce(tx, task, "task.saved")


async def lose(tx: Transaction, lost: AttemptId) -> None:
    """The daemon does not hold an attempt that it should: its claim's reply was lost, or its spool was."""
    task = await queue.lock(tx, lost.task_id)
    await _end_attempt(tx, task, lost.attempt)
    if task["attempt"] != lost.attempt:
        return
    if task["status"] == "dispatched":
        await _requeue(tx, task, failure=None, counts=False)
    elif task["status"] == "running":
        await fail(tx, task, _RESTARTED)


async def _end_attempt(tx: Transaction, task: Row, attempt: int) -> Row:
    ended: Row = await sql.end_attempt(tx, id=task["id"], attempt=attempt)
    queue.vacate(tx, task)
    return ended


async def _as_sponsor(tx: Transaction, task: Row, actor_id: str) -> Transaction:
    found = await sql.authority(tx, id=task["id"])
    type: ActorType = "agent" if actor_id == task["agent_id"] else "system"
    return tx.acting_as(actor_id, type, task["sponsor_id"], found["role"]).in_voice(found["voice"], asks=found["asks"])


async def complete(tx: Transaction, task: Row, response: str | None, *, parked: bool) -> None:
    waits = parked or task["question_seq"] is not None
    await sql.end(tx, id=task["id"], status="completed", outcome="parked" if waits else "completed", failure=None)
    agent = await _as_sponsor(tx, task, task["agent_id"])
    if task["issue_id"] and response and response.strip() and not parked:
        body = response.encode()[: limits.BODY_BYTES].decode(errors="ignore")
        thread = await sql.asking_thread(tx, id=task["id"], session_id=task["session_id"])
        issue = await records.lock_by_id(tx, task["issue_id"])
        await posting.post(agent, issue, {"body": body, "parent_id": thread}, response_of=task["id"])
    follows = await queue.enqueue(tx, task["session_id"])
    if not waits and not follows:
        await progress.task_completed(tx, task)
    activities.announce(agent, task, "task.completed", parked=waits, final=not waits and not follows)


async def fail(tx: Transaction, task: Row, failure: Failure) -> None:
    """Retry a locked, live task if its failure is one of infrastructure and it has tries left."""
    clocks, offline = tx.db.clocks, failure.code in _OFFLINE
    described = describe(failure.code, failure.message)
    await sql.fail_attempt(tx, id=task["id"], attempt=task["attempt"], failure=described)
    retried = POLICIES[failure.code].retried and task["trigger"] != "autopilot"
    fallback_id = await _fallback(tx, task) if failure.code == "quota_exhausted" else None
    if (retried and offline) or failure.code == "network_narrowed":
        await _requeue(tx, task, described, counts=False)
    elif retried and task["failures"] + 1 < clocks.attempts:
        backoff = clocks.retry_backoff * 4 ** task["failures"] * random.uniform(0.5, 1)
        await _requeue(tx, task, described, counts=True, seconds=backoff)
    elif failure.code == "quota_exhausted" and failure.retry_at and not fallback_id:
        await _requeue(tx, task, described, counts=False, seconds=clocks.retry_backoff, until=failure.retry_at)
    else:
        await give_up(tx, task, described, fallback_id)


async def give_up(tx: Transaction, task: Row, failure: dict[str, str], fallback_id: str | None = None) -> None:
    await sql.end(tx, id=task["id"], status="failed", outcome="failed", failure=failure)
    await responses.keep(await _as_sponsor(tx, task, task["agent_id"]), task)
    await activities.close_question(tx, task["session_id"])
    await activities.append(tx, task, [Activity(type="error", body=f"{failure['message']} {failure['next_step']}")])
    if fallback_id:
        system = await _as_sponsor(tx, task, tx.workspace_id)
        issue = await records.lock_by_id(tx, task["issue_id"])
        await delegation.delegate(system, issue, fallback_id, keep_others=True, squad_id=issue["squad_id"])
    else:
        await progress.task_failed(tx, task)
        if task["trigger"] == "autopilot":
            await pausing.task_failed(tx, task)
    activities.announce(tx, task, "task.failed", code=failure["code"], final=fallback_id is None)
    queue.vacate(tx, task)


async def _fallback(tx: Transaction, task: Row) -> str | None:
    fallback_id: str | None = (await access.load(tx, task["agent_id"]))["fallback_id"]
    if not fallback_id or not task["is_delegate"]:
        return None
    sponsor = await _as_sponsor(tx, task, tx.workspace_id)
    return None if access.refusal(sponsor, await access.load(tx, fallback_id)) else fallback_id


async def _requeue(
    tx: Transaction,
    task: Row,
    failure: dict[str, str] | None,
    *,
    counts: bool,
    seconds: float | None = None,
    until: datetime | None = None,
) -> None:
    await sql.requeue(tx, id=task["id"], failure=failure, failures=int(counts), seconds=seconds, until=until)
    await activities.close_question(tx, task["session_id"])
    if failure:
        await activities.append(tx, task, [Activity(type="thought", body=f"{failure['message']} Trying again.")])
    activities.announce(tx, task, "task.retrying", code=failure and failure["code"])
    queue.vacate(tx, task)

"""Storing a daemon's reports once and in order. Only the latest attempt's reports change any state."""

from itertools import groupby

from airside_protocol import reports
from airside_protocol.problems import NotFound
from airside_store import queries
from airside_store.budgets import enforcing
from airside_store.database import Database, Row, Transaction
from airside_store.issues import progress
from airside_store.network import refusals
from airside_store.review import left_out
from airside_store.sessions import activities
from airside_store.tasks import endings, queue

sql = queries.load(__file__)


async def store(db: Database, machine: Row, batch: reports.Batch) -> reports.Stored:
    async with db.system(machine["workspace_id"]).write() as tx:
        task = await queue.lock(tx, batch.task_id)
        key = {"id": batch.task_id, "attempt": batch.attempt}
        last = batch.first + len(batch.reports) - 1
        stored = await sql.advance(tx, **key, machine_id=machine["id"], first=batch.first, last=last)
        if stored is None:
            raise NotFound("unknown_attempt", "This machine never claimed that attempt.")
        new = batch.reports[stored - batch.first + 1 :] if batch.first <= stored + 1 else []
        await _apply_all(tx, task, machine, batch.attempt, new)
        live = task["attempt"] == batch.attempt and task["status"] in ("dispatched", "running")
        if task["has_budgets"] and any(report.kind in ("usage", "finished") for report in new):
            live &= not await enforcing.enforce(tx, await queue.lock(tx, task["id"]))
    return reports.Stored(count=stored + len(new), live=live)


async def _apply_all(tx: Transaction, task: Row, machine: Row, attempt: int, new: list[reports.Report]) -> None:
    """Activities go in one statement and texts in another, however they alternate."""
    lines = [report for report in new if report.kind == "activity"]
    raw = "".join(report.text for report in new if report.kind == "raw")
    given = "\n\n".join(report.text for report in new if report.kind == "given")
    others = [report for report in new if report.kind not in ("activity", "raw", "given")]
    if lines and await add_activities(tx, task, attempt, lines) and others:
        task = await queue.lock(tx, task["id"])
    if raw or given:
        await sql.keep_texts(tx, id=task["id"], attempt=attempt, raw=raw, given=given)
    for kind, run in groupby(others, lambda report: report.kind):
        # Each of these replaces the one before it.
        for report in list(run)[-1 if kind in ("usage", "plan") else 0 :]:
            await _apply(tx, task, machine, attempt, report)


async def _apply(tx: Transaction, task: Row, machine: Row, attempt: int, report: reports.Report) -> None:
    key = {"id": task["id"], "attempt": attempt, "session_id": task["session_id"]}
    latest = task["attempt"] == attempt
    match report:
        case reports.Usage():
            await sql.set_usage(tx, **key, **report.model_dump())
            activities.announce(tx, task, "task.used")
        case reports.Changes():
            await left_out.add_changes(tx, task["id"], attempt, report)
        case reports.Check():
            await sql.add_check(tx, **key, **report.model_dump())
            activities.announce(tx, task, "task.checked")
        case reports.RefusedHost():
            await refusals.record(tx, task, report.host)
        case reports.Finished():
            await endings.finish(tx, task, attempt, report)
        case reports.Plan() if latest:
            await set_plan(tx, task, report.steps)
        case reports.Prepared() if latest:
            await sql.prepared(
                tx, **key, machine_id=machine["id"], home_id=machine["home_id"], worktree=report.worktree
            )
            activities.announce(tx, task, "session.updated")
        case reports.Resumable() if latest:
            await sql.set_resume_id(tx, **key, resume_id=report.resume_id)
        case reports.Delivered() if latest:
            await mark_delivered(tx, task, report.prompt_ids)


async def add_activities(tx: Transaction, task: Row, attempt: int, lines: list[reports.Activity]) -> bool:
    """An attempt's first activity is what shows that its task is running. True if `task` is out of date after them."""
    if starts := bool(task["status"] == "dispatched" and task["attempt"] == attempt):
        await sql.start(tx, id=task["id"], attempt=attempt)
        activities.announce(tx, task, "task.running")
        await progress.task_started(tx, task)
    asks = await activities.append(tx, task, lines, attempt)
    if responses := [line.body for line in lines if line.type == "response" and line.signal is None]:
        await sql.respond(tx, id=task["id"], attempt=attempt, body=responses[-1])
    return starts or asks


async def mark_delivered(tx: Transaction, task: Row, prompt_ids: list[int]) -> None:
    for comment_id in await sql.delivered(tx, id=task["id"], session_id=task["session_id"], prompt_ids=prompt_ids):
        tx.emit("comment.delivered", comment_id, issue_id=task["issue_id"])


async def set_plan(tx: Transaction, task: Row, steps: list[reports.Step]) -> None:
    await sql.set_plan(tx, session_id=task["session_id"], plan=[step.model_dump() for step in steps])
    activities.announce(tx, task, "session.updated")

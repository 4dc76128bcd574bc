"""Tells daemons whose files they may remove, and which environments they should build ahead of need."""

from airside_protocol import subjects
from airside_protocol.leases import Order
from airside_protocol.reports import Activity
from airside_protocol.upkeep import AskUpkeep, Upkeep
from airside_store import queries
from airside_store.database import Database, Row, Transaction
from airside_store.issues import statuses
from airside_store.paging import as_id
from airside_store.repos import briefs
from airside_store.sessions import activities
from airside_store.tasks import queue

sql = queries.load(__file__)

EVENTS = ("issue.updated", "chat.deleted", "repo.created", "repo.updated", "session.merged")


async def answer(db: Database, machine: Row, request: AskUpkeep) -> Upkeep:
    """Post the daemon's notes in their sessions, and tell it what there is to do."""
    system = db.system(machine["workspace_id"])
    for session_id, note in request.notes.items():
        if task_id := await sql.last_task(system, session_id=as_id(session_id), home_id=machine["home_id"]):
            async with system.write() as tx:
                await activities.append(tx, await queue.lock(tx, task_id), [Activity(type="thought", body=note)])
    finished = await sql.finished(system, session_ids=list(filter(None, map(as_id, request.session_ids))))
    repos, setup_secrets = await briefs.of_machine(system, machine)
    return Upkeep(finished=finished, repos=repos, setup_secrets=setup_secrets)


async def nudge(tx: Transaction, events: list[Row]) -> None:
    """Have the machines that these events concern ask now. They also ask on a timer."""
    closed = [event["issue_id"] for event in events if event["data"].get("category") in statuses.CLOSED]
    others = [event["subject_id"] for event in events if event["type"] != "issue.updated"]
    if closed or others:
        for row in await sql.concerned(tx, issue_ids=closed, subject_ids=others):
            order = Order(type="upkeep", repo_id=row["repo_id"])
            tx.after_commit(subjects.orders(row["id"], row["lease_id"]), order.model_dump_json().encode())

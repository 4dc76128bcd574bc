"""The second half of an import: writing its issues in one transaction, with no event, task or notice for any."""

from typing import Any

import asyncpg

from airside_protocol.problems import Problem
from airside_store import constraints, queries
from airside_store.database import UNAVAILABLE, Caller, Database, Row, Transaction
from airside_store.imports import previews
from airside_store.issues import labels, projects, statuses
from airside_store.paging import as_id

sql = queries.load(__file__)

_MANY = 5000

STARTED = "import-started"
"""The subject that says that an import is waiting to be run."""


async def start(caller: Caller, reference: str) -> str:
    async with caller.write() as tx:
        await sql.start(tx, id=as_id(reference))
        tx.after_commit(STARTED)
    return await previews.show(caller, reference)


async def run_waiting(db: Database) -> None:
    """An import whose server stopped has written nothing, and is run again from the start."""
    await sql.forget_old(db)
    for job in await sql.waiting(db):
        member = Caller(db, db.connection, job["workspace_id"], job["member_id"], "member", job["member_id"])
        try:
            async with member.write() as tx:
                if await sql.take_turn(tx) and await sql.is_running(tx, id=job["id"]):
                    await _run(tx, job)
        except (asyncpg.PostgresError, Problem) as error:
            if isinstance(error, UNAVAILABLE) and not isinstance(error, asyncpg.DiskFullError):
                raise
            await sql.fail(db, id=job["id"], failure=f"Nothing was imported. {await _cause(db, error)}")


async def _cause(db: Database, error: Exception) -> str:
    if isinstance(error, constraints.REFUSALS):
        return (await constraints.explain(db, error)).detail
    return f"The server said: {error}"


async def _run(tx: Transaction, job: Row) -> None:
    batches = range(job["contents"]["batches"])
    new = [await previews.count_new(tx, job["id"], number) for number in batches]
    if total := sum(new):
        known, bottom = await _add_names(tx, job), await sql.bottom(tx)
        # Numbers and progress are written outside the transaction, so that others can create issues and watch.
        before = await sql.reserve_numbers(tx.db, workspace_id=tx.workspace_id, count=total) - total
        done = 0
        for number in batches:
            await sql.add_batch(tx, id=job["id"], number=number, after=before + done, bottom=bottom, **known)
            done += new[number]
            await sql.report(tx.db, id=job["id"], done=done)
        for number in batches if job["contents"]["has_blockers"] else ():
            await sql.add_blockers(tx, id=job["id"], number=number, after=before)
        for number in batches if job["contents"]["has_comments"] else ():
            await sql.add_comments(tx, id=job["id"], number=number, after=before, author=known["author"])
        await sql.subscribe_assignees(tx, after=before, last=before + total)
    if total >= _MANY:
        await sql.analyze(tx)
    await sql.complete(tx, id=job["id"], created=total)
    tx.emit("import.finished", job["id"], created=total)


async def _add_names(tx: Transaction, job: Row) -> dict[str, Any]:
    """Create the statuses, labels and projects that are missing, and say what each name then stands for."""
    known = await previews.resolve(tx, job["contents"], job["by_admin"])
    for status in known["status"].values():
        if status.get("is_new"):
            await statuses.create(tx, {"name": status["name"], "category": status["category"]})
    for name, label_id in known["labels"].items():
        known["labels"][name] = label_id or await labels.create(tx, {"name": name})
    for name, project_id in known["project"].items():
        known["project"][name] = project_id or await projects.create(tx, {"name": name})
    return known

"""What happens to a task when one of the server's clocks runs out."""

from airside_protocol.reports import Failure
from airside_store import queries
from airside_store.database import Database
from airside_store.sessions import activities
from airside_store.tasks import endings, queue

sql = queries.load(__file__)


async def any_live_task(db: Database) -> bool:
    return bool(await sql.any_live_task(db))


async def release_due(db: Database) -> None:
    """Take back offers that nobody accepted, and end the backoffs that are over."""
    await sql.release_due(db)


async def mark_unresponsive(db: Database) -> None:
    for row in await sql.unacknowledged(db, seconds=db.clocks.acknowledgement):
        async with db.system(row["workspace_id"]).write() as tx:
            task = await queue.lock(tx, row["id"])
            if await sql.mark_unresponsive(tx, id=task["id"], attempt=row["attempt"]):
                activities.announce(tx, task, "session.updated")


async def fail_over(db: Database) -> None:
    """End attempts whose machine has gone. A daemon stops a movable one `lease` seconds before this does."""
    clocks = db.clocks
    seconds = {"movable": clocks.lease + clocks.failover, "pinned": clocks.lease + clocks.give_up}
    for row in await sql.abandoned(db, id=None, **seconds):
        async with db.system(row["workspace_id"]).write() as tx:
            task = await queue.lock(tx, row["id"])
            if not await sql.abandoned(tx, id=task["id"], **seconds):
                continue
            message = f"Machine {row['machine']} went offline in the middle of the task."
            if row["movable"] or row["left"]:
                await endings.fail(tx, task, Failure(code="lease_expired", message=message))
            else:
                await endings.give_up(tx, task, endings.describe("lease_expired", message))


async def notice_stranded(db: Database, workspace_id: str) -> None:
    """Tell of tasks that no online runtime could take, and fail those that have waited out the limit."""
    system = db.system(workspace_id)
    await sql.mark_stranded(system)
    seconds = {"tell": db.clocks.runtime_offline, "give_up": db.clocks.runtime_offline + db.clocks.give_up}
    for row in await sql.stranded(system, **seconds):
        async with system.write() as tx:
            task = await queue.lock(tx, row["id"])
            if task["stranded_at"] is None:
                continue
            failure = endings.describe("runtime_offline", f"The task is waiting for {row['waiting_for']}.")
            if row["too_long"]:
                await endings.give_up(tx, task, failure)
            elif await sql.tell_stranded(tx, id=task["id"], failure=failure):
                activities.announce(tx, task, "task.stranded")

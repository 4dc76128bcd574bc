"""Waking a parent's delegate when its sub-issues are done."""

from airside_store import queries
from airside_store.database import Database, Transaction
from airside_store.issues import records, waking
from airside_store.network import outside_text

sql = queries.load(__file__)


async def wake_if_ready(tx: Transaction, parent_id: str) -> None:
    """The parent's lock puts sub-issues that close together in order, so exactly one of them is the last."""
    parent = await records.lock_by_id(tx, parent_id)
    ready = await sql.take_wake(tx, id=parent_id)
    if ready and ready["can_wake"]:
        text = f"The sub-issues of {parent['key']} need no more waiting for. Check their results, and finish it."
        # An agent never wakes itself, yet it may be the delegate of both.
        waker = (tx.as_system() if tx.type == "agent" else tx).in_voice(parent["sponsor_id"], asks=tx.asks)
        body = f"{text}\n\n{ready['sub_issues'] or ''}".strip()
        await outside_text.take_from_sub_issues(tx, parent_id)
        await waking.wake(waker, parent, parent["delegate_id"], "notice", body, sponsor_id=parent["sponsor_id"])


async def wake_abandoned(db: Database) -> None:
    """Wake the parents whose last awaited sub-issue was deleted, moved or put back instead of closed."""
    for row in await sql.abandoned(db):
        async with db.system(row["workspace_id"]).write() as tx:
            if (parent := await records.lock_by_id(tx, row["id"])) and parent["awaits_sub_issues"]:
                await wake_if_ready(tx, row["id"])

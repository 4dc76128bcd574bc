"""Outside threads, and the queue of replies to each."""

from typing import Any

from airside_protocol.connectors import PROGRESS, WAKE, ReplyKind
from airside_store import queries
from airside_store.database import Database, Row, Transaction

sql = queries.load(__file__)


async def remember(
    tx: Transaction, connector_id: str, key: str, address: dict[str, Any], issue_id: str | None, *, spoke: bool = True
) -> Row:
    sealed = tx.db.vault.seal(address)
    thread: Row = await sql.remember(
        tx, connector_id=connector_id, key=key, sealed=sealed, issue_id=issue_id, spoke=spoke
    )
    if thread["sealed_address"] != sealed and (known := tx.db.vault.open(thread["sealed_address"])) | address != known:
        await sql.readdress(tx, id=thread["id"], sealed=tx.db.vault.seal(known | address))
    return thread


async def reply(tx: Transaction, thread: Row, kind: ReplyKind, text: str, **data: Any) -> None:
    """It replaces the progress that it makes stale and that has not been sent."""
    stale = ["plan"] if kind == "plan" else ["thought", "action"]
    await sql.queue(
        tx, connector_id=thread["connector_id"], thread_id=thread["id"], kind=kind, text=text, data=data, stale=stale,
        progress=PROGRESS,
    )  # fmt: skip
    tx.after_commit(WAKE, thread["connector_id"].encode())


async def reply_about(tx: Transaction, issue_id: str, kind: ReplyKind, text: str, **data: Any) -> None:
    """To the thread in which the issue was asked for, if it has one."""
    if thread := await sql.first_of_issue(tx, issue_id=issue_id):
        await reply(tx, thread, kind, text, **data)


async def live(db: Database, connector_id: str) -> dict[str, dict[str, Any]]:
    return {key: db.vault.open(sealed) for key, sealed in await sql.live(db, connector_id=connector_id)}


async def claim_replies(db: Database, connector_id: str, most: int) -> list[Row]:
    return list(await sql.claim_replies(db, connector_id=connector_id, most=most))


async def any_unsent(db: Database, connector_id: str) -> bool:
    return bool(await sql.any_unsent(db, connector_id=connector_id))


async def sent(db: Database, reply: Row, quiet_seconds: float) -> None:
    """The thread's next progress waits that long."""
    await sql.sent(db, seq=reply["seq"], quiet=quiet_seconds, progress=PROGRESS)


async def postpone(db: Database, reply: Row, error: str, seconds: float) -> None:
    await sql.postpone(db, seq=reply["seq"], error=error, seconds=seconds)

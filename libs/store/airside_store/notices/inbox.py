"""A member's own notices and subscriptions."""

from airside_protocol.problems import NotFound
from airside_protocol.resources.notices import InboxChange, NoticePatch
from airside_store import queries
from airside_store.database import Caller, Transaction
from airside_store.issues import records
from airside_store.paging import Window

sql = queries.load(__file__)

MOST_COUNTED = 1000


async def page(caller: Caller, window: Window, *, unread: bool, archived: bool) -> str:
    """Newest first."""
    return window.page(await (sql.unread if unread else sql.page)(caller, archived=archived, **window.arguments))


async def count(caller: Caller) -> str:
    return str(await sql.count(caller, most=MOST_COUNTED))


async def show(caller: Caller, notice_id: int) -> str:
    resource: str | None = await sql.show(caller, id=notice_id)
    if resource is None:
        raise NotFound("notice_not_found", f"Your inbox has no notice {notice_id}; `airside inbox` shows the ids.")
    return resource


async def mark(tx: Transaction, notice_id: int, marks: NoticePatch) -> None:
    if await sql.mark(tx, id=notice_id, read=marks.get("read"), archived=marks.get("archived")):
        _announce(tx)


async def mark_all(tx: Transaction, change: InboxChange, *, archive: bool) -> None:
    issue_id = (await records.find(tx, change["issue"]))["id"] if "issue" in change else None
    query = sql.archive_all if archive else sql.read_all
    if await query(tx, issue_id=issue_id, up_to=change.get("up_to")):
        _announce(tx)


def _announce(tx: Transaction) -> None:
    tx.emit("inbox.updated", tx.actor_id, private_to=tx.actor_id)


async def subscription(caller: Caller, issue_id: str) -> str:
    return str(await sql.subscription(caller, issue_id=issue_id))


async def subscribe(tx: Transaction, issue_id: str, subscribed: bool) -> None:
    await sql.subscribe(tx, issue_id=issue_id, subscribed=subscribed)
    tx.emit("subscription.updated", issue_id, issue_id=issue_id, private_to=tx.actor_id, subscribed=subscribed)

"""The queue of what is to be sent outside, which is also its log."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from airside_protocol.problems import Conflict, NotFound
from airside_protocol.resources.webhooks import DeliveryAttempt
from airside_store import queries
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.paging import Window, id_range

sql = queries.load(__file__)

QUEUED = "deliveries"
"""The NATS subject which says that there is something to send."""


def envelope(type: str, data: Any) -> str:
    """A webhook's body, in the shape that Standard Webhooks recommends."""
    return orjson.dumps({"type": type, "timestamp": datetime.now(UTC), "data": data}).decode()


async def queue(tx: Transaction, endpoint_id: str, type: str, data: Any) -> str:
    """Send `data` to one webhook once the transaction commits. Returns the delivery."""
    delivery_id = await sql.queue(tx, endpoint_id=endpoint_id, event=type, payload=envelope(type, data))
    if delivery_id is None:
        raise NotFound("webhook_not_found", "The webhook has been deleted.")
    tx.after_commit(QUEUED)
    return str(await sql.show(tx, id=delivery_id))


async def queue_notices(tx: Transaction, notices: Sequence[Row], *, by_email: bool) -> None:
    """For each endpoint of each notice's member that carries its type."""
    if by_email:
        await sql.add_mailboxes(tx, member_ids=list({notice["member_id"] for notice in notices}))
    if await sql.queue_notices(tx, ids=[notice["id"] for notice in notices], by_email=by_email):
        tx.after_commit(QUEUED)


async def claim(db: Database, channels: Sequence[str], busy: Sequence[str], most: int, seconds: float) -> list[Row]:
    """Take due deliveries for `seconds`, leaving those of the `busy` endpoints."""
    return list(await sql.claim(db, channels=channels, busy=busy, most=most, seconds=seconds))


async def record(db: Database, delivery: Row, attempt: DeliveryAttempt, retry_in: float | None) -> None:
    state = "delivered" if attempt["error"] is None else "failed" if retry_in is None else "pending"
    await sql.record(db, id=delivery["id"], tries=delivery["tries"], attempt=attempt, state=state, seconds=retry_in)


async def close_endpoint(db: Database, delivery: Row) -> None:
    """The receiver says that it is gone for good."""
    if delivery["channel"] == "push":
        await sql.forget_endpoint(db, id=delivery["endpoint_id"])
        return
    async with db.system(delivery["workspace_id"]).write() as tx:
        if name := await sql.disable_endpoint(tx, id=delivery["endpoint_id"]):
            body = "Its receiver answered 410 Gone. Enable it again when the receiver is back."
            tx.emit("notice", to=await sql.admins(tx), title=f"Webhook {name} was disabled", body=body)


async def of_webhook(caller: Caller, endpoint_id: str, window: Window) -> str:
    return window.page(await sql.of_endpoint(caller, endpoint_id=endpoint_id, **window.arguments))


async def of_member(caller: Caller, window: Window) -> str:
    return window.page(await sql.of_member(caller, **window.arguments))


async def retry(tx: Transaction, endpoint_id: str, reference: str) -> str:
    """Send a finished delivery again, under the same id and with a full set of tries."""
    found = await sql.find(tx, endpoint_id=endpoint_id, **id_range(reference))
    if len(found) != 1:
        raise NotFound("delivery_not_found", f"The webhook has no delivery {reference}; its log shows the ids.")
    if not await sql.retry(tx, id=found[0]["id"]):
        raise Conflict("delivery_pending", "That delivery is still being tried.")
    tx.after_commit(QUEUED)
    return str(await sql.show(tx, id=found[0]["id"]))

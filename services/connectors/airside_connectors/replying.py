"""Sending replies: threads side by side, and each thread's in order."""

import asyncio

from airside_connectors.interface import Refused, Unavailable
from airside_connectors.link import StoredLink
from airside_protocol.connectors import PROGRESS, Reply
from airside_store.connectors import pull_requests, quoting, threads
from airside_store.connectors.triggers import one_line
from airside_store.database import Row

_AT_ONCE = 4


async def send_some(link: StoredLink) -> float | None:
    rows = await threads.claim_replies(link.db, link.id, _AT_ONCE)
    if not rows:
        return link.db.clocks.sweep / 4 if await threads.any_unsent(link.db, link.id) else None
    for result in await asyncio.gather(*(_send(link, row) for row in rows), return_exceptions=True):
        if result:
            raise result
    return 0


async def _send(link: StoredLink, row: Row) -> None:
    reply = Reply(
        id=row["id"], thread=row["key"], address=link.db.vault.open(row["sealed_address"]), kind=row["kind"],
        text=row["text"], repeat=row["attempts"] > 1, data=row["data"],
    )  # fmt: skip
    quiet = (link.adapter.progress_seconds or 0) if reply.kind in PROGRESS else 0
    try:
        await link.adapter.send(reply)
    except Refused as refusal:
        if row["issue_id"] and reply.kind not in PROGRESS:
            async with link.system.write() as tx:
                why = quoting.quote(one_line(str(refusal), 500))
                text = f"A reply through {link.connector['kind']} was refused.\n\n{why}"
                await pull_requests.note(tx, row["issue_id"], text)
    except Exception as error:
        is_known = isinstance(error, Unavailable)
        asked = getattr(error, "seconds", None)
        reason = one_line(str(error), 500) if is_known else f"A reply could not be sent ({type(error).__name__})."
        seconds = asked or link.backoff(row["attempts"] - 1)
        await threads.postpone(link.db, row, reason, seconds)
        if asked or not is_known:  # a rate limit holds up the other threads too
            raise
        return
    await threads.sent(link.db, row, quiet)

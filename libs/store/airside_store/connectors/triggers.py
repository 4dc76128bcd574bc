"""Triggers: stored once each, and kept as the log of why work did or did not start."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from airside_protocol.connectors import WAKE, Sender, Trigger
from airside_protocol.problems import Conflict
from airside_store import queries
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.paging import Window

sql = queries.load(__file__)

_TEXT_CHARACTERS = 65_536
_KEY_CHARACTERS = 500


def storable(text: str, most: int = _TEXT_CHARACTERS) -> str:
    text = text if len(text) <= most else text[: most - 1] + "…"
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def one_line(text: str, most: int) -> str:
    return storable(" ".join("".join(c if c.isprintable() else " " for c in text[: 4 * most]).split()), most)


def _cut(trigger: Trigger) -> Trigger:
    url = trigger.url or ""
    is_plain_link = url.startswith(("https://", "http://")) and url == one_line(url, 2000) and not set(url) & set(" <>")
    return dataclasses.replace(
        trigger,
        id=storable(trigger.id, _KEY_CHARACTERS),
        thread=storable(trigger.thread, _KEY_CHARACTERS),
        sender=Sender(storable(trigger.sender.id, 320), one_line(trigger.sender.name, 100), trigger.sender.bot),
        text=storable(trigger.text).strip(),
        context=storable(trigger.context).strip(),
        title=one_line(trigger.title or trigger.text.strip().partition("\n")[0], 200),
        url=url if is_plain_link else None,
    )


async def take(db: Database, connector_id: str, triggers: Sequence[Trigger], cursor: Mapping[str, Any] | None) -> None:
    rows = [
        {
            "id": trigger.id,
            "thread": trigger.thread,
            "kind": trigger.kind,
            "sender_id": trigger.sender.id,
            "sender_name": trigger.sender.name,
            "summary": one_line(trigger.text or trigger.title, 200),
            "url": trigger.url,
            "happened_at": trigger.at,
            "sealed": "\\x" + db.vault.seal(trigger).hex(),
        }
        for trigger in map(_cut, triggers)
    ]
    if (rows or cursor) and await sql.take(db, connector_id=connector_id, rows=rows, cursor=dict(cursor or {})):
        await db.publish(WAKE, connector_id.encode())


def opened(db: Database, row: Row) -> Trigger:
    fields = db.vault.open(row["sealed"])
    return Trigger(**fields | {"sender": Sender(**fields["sender"])})


async def page(caller: Caller, connector_id: str, window: Window, outcome: str | None) -> str:
    return window.page(await sql.page(caller, connector_id=connector_id, outcome=outcome, **window.arguments))


async def retry(tx: Transaction, connector_id: str, seq: int) -> str:
    """Judge an ignored trigger again, by the rules as they are now."""
    if not await sql.retry(tx, connector_id=connector_id, seq=seq):
        raise Conflict("not_retriable", "Only a trigger that was ignored in the last 14 days can be judged again.")
    tx.after_commit(WAKE, connector_id.encode())
    return str(await sql.show(tx, seq=seq))


async def pending(db: Database, connector_id: str, most: int) -> list[Row]:
    return list(await sql.pending(db, connector_id=connector_id, most=most))


async def forget_texts(db: Database, connector_id: str) -> None:
    await sql.forget_texts(db, connector_id=connector_id)

"""A workspace's outgoing webhooks, and queueing the events that they follow."""

import re
from itertools import groupby

import orjson

from airside_protocol.problems import Conflict, NotFound, Problem
from airside_protocol.resources.webhooks import WebhookCreate, WebhookPatch
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.events import log
from airside_store.notices import addresses, deliveries
from airside_store.paging import Window, as_id
from airside_store.vault import new_webhook_secret

sql = queries.load(__file__)

MOST = 50
_EVENT_TYPE = re.compile(r"[a-z_]+\.([a-z_.]+|\*)")


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    webhook: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if webhook is None:
        raise NotFound("webhook_not_found", f"No webhook is called '{reference}'; `airside webhook list` shows them.")
    return webhook


def _check(fields: WebhookCreate | WebhookPatch, allowed: addresses.Networks) -> None:
    if "url" in fields:
        addresses.check_url(fields["url"], allowed)
    for type in fields.get("events", []):
        if not _EVENT_TYPE.fullmatch(type):
            raise Problem("invalid", f"'{type}' is not an event type; write one like task.failed, or like issue.*.")


async def create(
    tx: Transaction, fields: WebhookCreate, allowed: addresses.Networks, *, follows_events: bool = True
) -> tuple[str, str]:
    """Returns its id and its secret. One that follows no events is unlisted, and gets only what is queued for it."""
    _check(fields, allowed)
    if follows_events and await sql.count(tx) >= MOST:
        raise Conflict("too_many", f"A workspace has at most {MOST} webhooks; delete one first.")
    events = fields.get("events", []) if follows_events else None
    named = {"name": fields["name"].strip(), "url": fields["url"]}
    webhook_id: str = await sql.create(tx, **named, events=events, enabled=fields.get("enabled", True))
    tx.emit("webhook.created", webhook_id, name=named["name"])
    return webhook_id, await _new_secret(tx, webhook_id)


async def _new_secret(tx: Transaction, webhook_id: str) -> str:
    secret = new_webhook_secret()
    await sql.set_secret(tx, id=webhook_id, sealed=tx.db.vault.seal(secret))
    return secret


async def rotate_secret(tx: Transaction, webhook: Row) -> str:
    tx.emit("webhook.updated", webhook["id"], name=webhook["name"], fields=["secret"])
    return await _new_secret(tx, webhook["id"])


async def update(tx: Transaction, webhook: Row, fields: WebhookPatch, allowed: addresses.Networks) -> None:
    _check(fields, allowed)
    await sql.update(tx, id=webhook["id"], changes=fields)
    tx.emit("webhook.updated", webhook["id"], name=webhook["name"], fields=sorted(fields))


async def remove(tx: Transaction, webhook: Row) -> None:
    await sql.remove(tx, id=webhook["id"])
    tx.emit("webhook.deleted", webhook["id"], name=webhook["name"])


async def queue_events(tx: Transaction, events: list[Row]) -> None:
    """An event is written as JSON only if some webhook follows it."""
    followed = await sql.followers(tx, positions=[event["position"] for event in events])
    for workspace_id, group in groupby(followed, lambda row: row["workspace_id"]):
        followers = {row["position"]: row["endpoint_ids"] for row in group}
        for event in await log.read_some(tx, workspace_id, list(followers)):
            payload = deliveries.envelope(event["type"], orjson.Fragment(event["resource"]))
            await sql.queue(tx, endpoint_ids=followers[event["position"]], event=event["type"], payload=payload)
        tx.after_commit(deliveries.QUEUED)

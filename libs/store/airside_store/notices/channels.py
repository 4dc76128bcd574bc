"""A member's choice of what reaches them by email, web push and Apprise."""

import asyncio
import base64

from cryptography.hazmat.primitives.asymmetric import ec

from airside_protocol.problems import Problem
from airside_protocol.resources.notices import NotificationsPatch, PushSubscription
from airside_store import queries
from airside_store.database import Caller, Transaction
from airside_store.notices import addresses, apprise_urls

sql = queries.load(__file__)

MOST_BROWSERS = 20


async def show(caller: Caller, *, by_email: bool) -> str:
    return str(await sql.show(caller, by_email=by_email))


async def update(tx: Transaction, fields: NotificationsPatch) -> None:
    if url := (fields.get("apprise_url") or "").strip():
        service = await asyncio.to_thread(apprise_urls.load, url)
        await sql.set_apprise(tx, name=str(service.service_name), sealed=tx.db.vault.seal(url))
    elif "apprise_url" in fields:
        await sql.clear_apprise(tx)
    for channel in ("email", "push", "apprise"):
        if channel in fields:
            await sql.choose(tx, channel=channel, types=list(dict.fromkeys(fields[channel])))


def _has_valid_keys(subscription: PushSubscription) -> bool:
    keys = subscription["keys"]
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), base64.urlsafe_b64decode(keys["p256dh"] + "=="))
        return len(base64.urlsafe_b64decode(keys["auth"] + "==")) == 16
    except ValueError:
        return False


async def add_browser(tx: Transaction, subscription: PushSubscription, allowed: addresses.Networks) -> None:
    """Past the limit, the browser that subscribed longest ago makes room."""
    addresses.check_url(subscription["endpoint"], allowed)
    if not _has_valid_keys(subscription):
        raise Problem("invalid", "Check keys: p256dh is a P-256 point and auth is 16 bytes, both in base64url.")
    await sql.add_browser(tx, url=subscription["endpoint"], sealed=tx.db.vault.seal(subscription["keys"]))
    await sql.drop_old_browsers(tx, keep=MOST_BROWSERS)


async def remove_browser(caller: Caller, endpoint: str) -> None:
    await sql.remove_browser(caller, url=endpoint)

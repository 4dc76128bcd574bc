"""An HTTP POST to an address that a member chose."""

from collections.abc import Container

import aiohttp

from airside_chassis import outbound
from airside_notifier.channels import Parcel, Undelivered
from airside_store.notices import addresses


async def post(parcel: Parcel, body: bytes, headers: dict[str, str], gone: Container[int]) -> int:
    """Follows no redirect, and never reads the reply's body."""
    try:
        async with (
            outbound.session(parcel.settings.outbound_allow) as session,
            session.post(parcel.address, data=body, headers=headers, allow_redirects=False) as response,
        ):
            status = response.status
    except aiohttp.ClientError as error:
        reason = outbound.explain(error)
        raise Undelivered(reason, final=reason == addresses.REFUSAL) from None
    if not 200 <= status < 300:
        redirect = " Redirects are not followed." if 300 <= status < 400 else ""
        raise Undelivered(f"The receiver answered {status}.{redirect}", status, gone=status in gone)
    return status

"""An HTTP POST to an address that a member chose."""

import socket
from collections.abc import Container

import aiohttp

from airside_notifier.channels import Parcel, Undelivered
from airside_store.notices import addresses


async def post(parcel: Parcel, body: bytes, headers: dict[str, str], gone: Container[int]) -> int:
    """Follows no redirect, and never reads the reply's body."""

    def open_socket(resolved: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = resolved
        addresses.check_connection(address[0], parcel.settings.outbound_allow)
        return socket.socket(family, kind, protocol)

    try:
        async with (
            aiohttp.ClientSession(connector=aiohttp.TCPConnector(socket_factory=open_socket)) as session,
            session.post(
                parcel.address, data=body, headers={"User-Agent": "Airside", **headers}, allow_redirects=False
            ) as response,
        ):
            status = response.status
    except aiohttp.ClientConnectorError as error:
        refused = addresses.REFUSAL in str(error.os_error)
        reason = addresses.REFUSAL if refused else f"Could not connect to {error.host}: {error.os_error}."
        raise Undelivered(reason, final=refused) from None
    except aiohttp.ClientError as error:  # its text may hold the URL
        raise Undelivered(f"The request failed ({type(error).__name__}).") from None
    if not 200 <= status < 300:
        redirect = " Redirects are not followed." if 300 <= status < 400 else ""
        raise Undelivered(f"The receiver answered {status}.{redirect}", status, gone=status in gone)
    return status

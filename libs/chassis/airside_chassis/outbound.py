"""HTTP requests to addresses that a member chose. They connect only where the operator allows."""

import socket

import aiohttp

from airside_store.notices import addresses


def session(allowed: addresses.Networks) -> aiohttp.ClientSession:
    def open_socket(resolved: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = resolved
        addresses.check_connection(address[0], allowed)
        return socket.socket(family, kind, protocol)

    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=open_socket, limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": "Airside"},
    )


def explain(error: Exception) -> str:
    """The text of aiohttp's errors may hold a URL, and so a token."""
    if isinstance(error, aiohttp.ClientConnectorError):
        refused = addresses.REFUSAL in str(error.os_error)
        return addresses.REFUSAL if refused else f"Could not connect to {error.host}: {error.os_error}."
    return f"The request failed ({type(error).__name__})."

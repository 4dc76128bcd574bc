"""Carries a task's connections out: through a proxy that holds it to its reach, or straight to a named service."""

import asyncio
import base64
import contextlib
import re
import urllib.request
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from airside_daemon.sandbox.network import registries
from airside_daemon.sandbox.network.reach import Endpoint, Reach, resolve
from airside_protocol.limits import KIB

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CHUNK_BYTES = 256 * KIB
_HOP_HEADERS = (b"proxy-", b"connection:")


async def _pour(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()
    except (OSError, RuntimeError):  # uvloop raises the second for a closed socket
        writer.transport.abort()


async def _join(near: Streams, far: Streams) -> None:
    with contextlib.closing(far[1]):
        await asyncio.gather(_pour(near[0], far[1]), _pour(far[0], near[1]))


async def relay(endpoint: Endpoint, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Join a connection that was made inside the task's network to the same place on this machine."""
    with contextlib.suppress(OSError):
        await _join((reader, writer), await asyncio.open_connection(*endpoint))


class Refused(Exception):
    def __init__(self, status: str, sentence: str) -> None:
        self.answer = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{sentence}\n".encode()


class Proxy:
    """An HTTP proxy for one task. `on_refusal` is given each host that is not on its allow-list, once."""

    def __init__(self, reach: Reach, on_refusal: Callable[[str], None]) -> None:
        self._reach, self._on_refusal = reach, on_refusal
        self._refused: set[str] = set()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            request, *headers = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")[:-2]
            method, target, version = request.decode("ascii").split(" ")
            url = urlsplit(f"//{target}" if method == "CONNECT" else target)
            endpoint = Endpoint((url.hostname or "").rstrip("."), url.port or 80)
            await self._require_listed(endpoint)
            headers = [line for line in headers if not line.lower().startswith(_HOP_HEADERS)]
            if upstream := _upstream_proxy("https" if method == "CONNECT" else "http", endpoint):
                far, lines = await asyncio.open_connection(*upstream[0]), [request, *headers, *upstream[1]]
            elif method == "CONNECT":
                far, lines = await self._connect(endpoint), []
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                path = url._replace(scheme="", netloc="").geturl() or "/"
                far, lines = await self._connect(endpoint), [f"{method} {path} {version}".encode(), *headers]
            if lines:
                far[1].write(b"\r\n".join([*lines, *([] if method == "CONNECT" else [b"Connection: close"]), b"", b""]))
            # A machine's own proxy would take further requests, for any host, on a connection that is kept open.
            if upstream and method != "CONNECT":
                reader = await _only_body(reader, headers)
            await _join((reader, writer), far)
        except Refused as refused:
            writer.write(refused.answer)
        except (ValueError, EOFError, asyncio.LimitOverrunError):
            writer.write(Refused("400 Bad Request", "This is no request for a proxy.").answer)
        except OSError as error:
            writer.write(Refused("502 Bad Gateway", f"Airside could not connect: {error}").answer)

    async def _require_listed(self, endpoint: Endpoint) -> None:
        host = endpoint.host
        if not re.fullmatch(r"[a-z0-9_.:-]{1,253}", host):
            raise ValueError(host)
        if self._reach.lists(endpoint) or host in await registries.hosts():
            return
        if host not in self._refused:
            self._refused.add(host)
            self._on_refusal(host)
        raise Refused("403 Forbidden", f"Airside refused {host}: it is not on this task's allow-list.")

    async def _connect(self, endpoint: Endpoint) -> Streams:
        """Connect to the very address that was checked."""
        failure: Exception = OSError(f"{endpoint.host} has no address")
        for address in await resolve(endpoint.host):
            if not self._reach.admits(endpoint, address):
                sentence = f"Airside refused {endpoint.host}: only the machine's owner can grant that address."
                raise Refused("403 Forbidden", sentence)
            try:
                return await asyncio.wait_for(asyncio.open_connection(str(address), endpoint.port), 15)
            except OSError as error:
                failure = error
        raise failure


async def _only_body(reader: asyncio.StreamReader, headers: list[bytes]) -> asyncio.StreamReader:
    lengths = [int(line.partition(b":")[2]) for line in headers if line.lower().startswith(b"content-length:")]
    if len(lengths) > 1 or sum(lengths) > 64 * _CHUNK_BYTES:
        raise ValueError(lengths)
    body = asyncio.StreamReader()
    body.feed_data(await reader.readexactly(sum(lengths)))
    body.feed_eof()
    return body


def _upstream_proxy(scheme: str, endpoint: Endpoint) -> tuple[Endpoint, list[bytes]] | None:
    """Return the proxy through which this machine reaches the host, if any, with the header that signs in to it."""
    address = urllib.request.getproxies().get(scheme)
    if not address or urllib.request.proxy_bypass(endpoint.host):
        return None
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    basic = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode())
    headers = [b"Proxy-Authorization: Basic " + basic] if proxy.username else []
    return Endpoint(proxy.hostname or "", proxy.port or 80), headers

"""The server as a daemon reaches it over HTTP, to learn which machine it is."""

import asyncio
import random
import socket
import ssl
import time
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import structlog

from airside_daemon.settings import Settings, remember, remembered
from airside_protocol.digests import digest
from airside_protocol.leases import CONNECT_PATH, Connect, Connected
from airside_protocol.problems import Problem
from airside_protocol.wire import PROTOCOL_VERSION

log = structlog.get_logger()

TOKEN_REFUSED = "token_refused"
WRONG_SERVER = "wrong_server"


class Unreachable(Exception):
    """The server did not answer, or cannot yet. Trying again may work."""


class Backoff:
    """Pauses for a tenth of the time that the trouble has lasted, so a quick restart is noticed quickly."""

    def __init__(self) -> None:
        self._since = time.monotonic()

    async def pause(self) -> None:
        seconds = min(max((time.monotonic() - self._since) / 10, 0.03), 3)
        await asyncio.sleep(seconds * random.uniform(0.7, 1.3))


class Server:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.url
        self.tls: ssl.SSLContext | None = None
        if self.url.startswith("https:"):
            try:
                self.tls = ssl.create_default_context(cafile=settings.ca_file)
            except OSError as error:
                raise Problem("invalid", f"{settings.ca_file} is not a readable PEM certificate: {error}") from None

    def session(self, token: str) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self.tls or True),
            headers={"Authorization": f"Bearer {token}"},
            timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=15),
        )

    async def introduce(self, token: str) -> Connected:
        """Raises `Unreachable`, or a `Problem` that only the machine's owner can put right."""
        request = Connect(protocol=PROTOCOL_VERSION, hostname=socket.gethostname()).model_dump()
        try:
            async with (
                self.session(token) as session,
                session.post(self.url + CONNECT_PATH, json=request, allow_redirects=False) as response,
            ):
                return await self._read(response)
        except aiohttp.ClientSSLError as error:
            advice = "For a private certificate authority, set AIRSIDE_DAEMON_CA_FILE."
            raise Problem(WRONG_SERVER, f"No trusted TLS connection to {self.url}: {error}. {advice}") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(str(error) or type(error).__name__) from None

    async def _read(self, response: aiohttp.ClientResponse) -> Connected:
        if response.status >= 500 or response.status in (408, 429):
            raise Unreachable(f"status {response.status}")
        try:
            body = await response.json(content_type=None)
            if response.ok:
                return Connected.model_validate(body)
            code, detail = body["code"], body["detail"]
        except (ValueError, KeyError, TypeError):
            code = None
        if code is None or response.status in (404, 405):
            moved = f" and points to {response.headers['Location']}" if "Location" in response.headers else ""
            raise Problem(WRONG_SERVER, f"{self.url} is no Airside server: it answers {response.status}{moved}.")
        if response.status in (401, 403):
            advice = "Get a token with `airside machine add NAME`."
            raise Problem(TOKEN_REFUSED, f"The server refused this machine's token: {detail} {advice}")
        raise Problem(code, detail)

    async def wait_and_introduce(self, token: str) -> Connected:
        backoff, told = Backoff(), False
        while True:
            try:
                return await self.introduce(token)
            except Unreachable as error:
                if not told:
                    log.info("waiting for the server", url=self.url, reason=str(error))
                    told = True
            await backoff.pause()


@dataclass(frozen=True)
class Machine:
    server: Server
    id: str
    name: str
    token: str = field(repr=False)


async def sign_in(settings: Settings, to_remember: dict[str, Any]) -> Machine:
    """Waits for the server, and enrols if the token is an enrolment token. Only the machine's own is kept."""
    server, earlier = Server(settings), remembered()
    enrolment = digest(settings.token)
    enrolled = earlier.get("enrolled_with") == enrolment and earlier.get("url") == settings.url
    token = earlier["token"] if enrolled else settings.token
    try:
        connected = await server.wait_and_introduce(token)
    except Problem as problem:
        if not (enrolled and problem.code == TOKEN_REFUSED):
            raise
        connected = await server.wait_and_introduce(settings.token)  # the machine vanished: be a new one
    token = connected.token or token
    identity = {"url": settings.url, "token": token}
    if connected.token or token != earlier.get("token"):
        identity["enrolled_with"] = enrolment if connected.token else ""
    remember(to_remember | identity)
    return Machine(server, connected.machine_id, connected.name, token)

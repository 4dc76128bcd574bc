"""One NATS connection, over a WebSocket to the server's own port. Once lost it stays lost."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import aiohttp
import nats.errors
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from airside_daemon.server import Machine, Unreachable
from airside_protocol import subjects
from airside_protocol.leases import RELAY_PATH
from airside_protocol.wire import REFUSAL_HEADER, Refusal

log = structlog.get_logger()

T = TypeVar("T")

_TRANSPORT_ERRORS = (nats.errors.Error, aiohttp.ClientError, OSError)
_CONNECT_SECONDS = 10


class Refused(Exception):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.message)
        self.code = refusal.code


class Connection:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._client = Client()
        self._lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        try:
            await self._open()
            yield
        finally:
            await self._lose()
            with contextlib.suppress(*_TRANSPORT_ERRORS):
                await asyncio.wait_for(self._client.close(), 0.5)  # a dead peer never confirms

    async def _open(self) -> None:
        machine = self._machine
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self._client.connect(
                    "ws" + machine.server.url.removeprefix("http") + RELAY_PATH,
                    token=machine.token,
                    ws_connection_headers={"Authorization": [f"Bearer {machine.token}"]},
                    tls=machine.server.tls,
                    inbox_prefix=subjects.inbox(machine.id),
                    # The link reconnects, since it must tell a refused token from a server that is down.
                    allow_reconnect=False,
                    max_reconnect_attempts=1,
                    reconnect_time_wait=0,
                    connect_timeout=_CONNECT_SECONDS,
                    error_cb=self._note,
                    closed_cb=self._lose,
                )
        except _TRANSPORT_ERRORS as error:
            raise Unreachable(str(error)) from None

    async def _note(self, error: Exception) -> None:
        # The text of a failed upgrade is safe to log; its repr holds the request's headers.
        forbidden = "permissions violation" in str(error)
        (log.warning if forbidden else log.debug)("connection error", reason=str(error))

    async def _lose(self) -> None:
        if not self._lost.done():
            self._lost.set_result(None)

    async def while_alive(self, work: Coroutine[None, None, T], seconds: float) -> T | None:
        """The work's result, or None if the time runs out or the connection is lost first."""
        task = asyncio.create_task(work)
        either: list[asyncio.Future[Any]] = [task, self._lost]
        try:
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            return task.result() if task.done() else None
        finally:
            task.cancel()

    async def request(self, verb: subjects.Verb, payload: bytes, seconds: float) -> bytes:
        """One try. Raises `Unreachable` or `Refused`."""
        reply = await self.while_alive(self._ask(subjects.request(self._machine.id, verb), payload, seconds), seconds)
        if reply is None:
            raise Unreachable(f"no answer to {verb}")
        if reply.headers and REFUSAL_HEADER in reply.headers:
            refusal = Refusal.model_validate_json(reply.data)
            raise Unreachable(refusal.message) if refusal.code == "unavailable" else Refused(refusal)
        return reply.data

    async def _ask(self, subject: str, payload: bytes, seconds: float) -> Msg | None:
        try:
            return await self._client.request(subject, payload, timeout=seconds)
        except nats.errors.MaxPayloadError:
            raise Refused(Refusal(code="invalid", message="It is larger than NATS accepts.")) from None
        except _TRANSPORT_ERRORS:
            return None

    async def subscribe(self, subject: str, receive: Callable[[Msg], Awaitable[None]]) -> Subscription:
        try:
            return await self._client.subscribe(subject, cb=receive)
        except _TRANSPORT_ERRORS as error:
            raise Unreachable(str(error)) from None

    async def unsubscribe(self, subscription: Subscription) -> None:
        with contextlib.suppress(*_TRANSPORT_ERRORS):
            await subscription.unsubscribe()

    async def reply(self, request: Msg, payload: bytes, headers: dict[str, str] | None) -> None:
        with contextlib.suppress(*_TRANSPORT_ERRORS):
            await self._client.publish(request.reply, payload, headers=headers)

    async def check(self, seconds: float) -> None:
        """Raises `Unreachable` unless NATS itself still answers."""
        if not await self.while_alive(self._ping(seconds), seconds) or self._lost.done():
            raise Unreachable("the connection is gone")

    async def _ping(self, seconds: float) -> bool:
        try:
            await self._client.flush(int(seconds) + 1)
        except _TRANSPORT_ERRORS:
            return False
        return True

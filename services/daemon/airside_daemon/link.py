"""Keeps a connection and a lease, whatever restarts, and repeats requests until they are answered."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable
from typing import NoReturn, Protocol

import structlog
from nats.aio.msg import Msg
from pydantic import ValidationError

from airside_chassis.beats import on_the_beat
from airside_daemon import calls
from airside_daemon.connection import Connection, Refused
from airside_daemon.server import TOKEN_REFUSED, WRONG_SERVER, Backoff, Machine, Unreachable
from airside_protocol import subjects
from airside_protocol.leases import Goodbye, Heartbeat, Hello, Order, Renewed, Runtime, Welcome
from airside_protocol.problems import Problem
from airside_protocol.wire import AttemptId, Message

log = structlog.get_logger()

_SLOWEST_REQUEST_SECONDS = 60
_BEATS = 3
_ENDING_REFUSALS = ("revoked", "protocol")


def time_with_sleep() -> float:
    """A steady clock that goes on while the machine is suspended, as the event loop's does not."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)


class Holder(Protocol):
    """What a lease needs of the daemon that holds it."""

    draining: bool
    sandbox_name: str | None

    def held(self) -> list[AttemptId]: ...
    def runtimes(self) -> list[Runtime]: ...
    def obey(self, order: Order) -> None: ...
    def give_up_movable(self) -> None: ...


class Link:
    def __init__(self, machine: Machine, hello: Hello, holder: Holder, request_seconds: float) -> None:
        self._machine = machine
        self._hello = hello
        self._holder = holder
        self._request_seconds = request_seconds
        self._connection: Connection | None = None
        self._lease: Welcome | None = None
        self._usable = asyncio.Event()
        self._beat_now = asyncio.Event()
        self._online = False
        self._safe_until = 0.0
        self._answering: set[asyncio.Task[None]] = set()

    @property
    def usable(self) -> bool:
        return self._usable.is_set()

    @property
    def lapsed(self) -> bool:
        """Whether the server may be about to give this machine's movable attempts to another."""
        return time_with_sleep() > self._safe_until

    def beat_now(self) -> None:
        self._beat_now.set()

    async def request(self, verb: subjects.Verb, build: Callable[[str], Message | bytes]) -> bytes:
        """Repeats `build(secret)` until the server answers. Raises `Refused` if repeating cannot help."""
        backoff, seconds = Backoff(), self._request_seconds
        while True:
            while not self.usable:
                await self._usable.wait()
            assert self._connection and self._lease
            started = time.monotonic()
            try:
                return await self._connection.request(verb, _encode(build(self._lease.secret)), seconds)
            except Unreachable:
                if self.usable and time.monotonic() - started >= seconds:
                    seconds = min(seconds * 2, _SLOWEST_REQUEST_SECONDS)  # a large batch on a slow line
                    self.beat_now()
            except Refused as refused:
                if refused.code not in ("lease_unknown", *_ENDING_REFUSALS):
                    raise
                self.beat_now()  # the heartbeat meets the same refusal, and deals with it
            await backoff.pause()

    async def say_goodbye(self) -> None:
        if self.usable and self._connection and self._lease:
            self._holder.draining = True
            goodbye = _encode(Goodbye(secret=self._lease.secret))
            with contextlib.suppress(Unreachable, Refused):
                await self._connection.request("goodbye", goodbye, self._request_seconds)

    async def keep(self) -> NoReturn:
        """Ends only with a `Problem`: the machine was revoked, or the server no longer speaks its protocol."""
        backoff = Backoff()
        while True:
            connection = self._connection = Connection(self._machine)
            try:
                async with connection.opened():
                    while True:
                        await self._hold_lease(connection)
            except Unreachable as error:
                if self._online:
                    log.warning("cut off from the server; agents work on", reason=str(error))
                    self._online, backoff = False, Backoff()
            except Refused as refused:
                raise Problem(TOKEN_REFUSED if refused.code == "revoked" else refused.code, str(refused)) from None
            await self._wait_for_server(backoff)

    async def _wait_for_server(self, backoff: Backoff) -> None:
        while True:
            await backoff.pause()
            try:
                await self._machine.server.introduce(self._machine.token)
            except Unreachable:
                continue
            except Problem as problem:
                if problem.code == WRONG_SERVER:  # a captive portal, or a proxy with nothing behind it yet
                    continue
                raise
            return

    async def _hold_lease(self, connection: Connection) -> None:
        """Returns when the server no longer knows the lease."""
        if self._lease is None:
            self._lease = Welcome.model_validate_json(await self._insist(connection, "hello", lambda: self._hello))
        machine_id, lease = self._machine.id, self._lease
        subscriptions = [
            await connection.subscribe(subjects.orders(machine_id, lease.lease_id), self._hear_order),
            await connection.subscribe(subjects.calls(machine_id, lease.lease_id, "*"), self._hear_call),
        ]
        try:
            await self._renew_forever(connection, lease)
        except Refused as refused:
            if refused.code != "lease_unknown":
                raise
            self._lease = None
        finally:
            self._usable.clear()
        for subscription in subscriptions:
            await connection.unsubscribe(subscription)
        await Backoff().pause()

    async def _renew_forever(self, connection: Connection, lease: Welcome) -> NoReturn:
        told: list[Runtime] | None = None
        runtimes: list[Runtime] = []
        sent_at = 0.0

        def heartbeat() -> Heartbeat:
            nonlocal runtimes, sent_at
            self._beat_now.clear()
            runtimes, sent_at = self._holder.runtimes(), time_with_sleep()
            return Heartbeat(
                secret=lease.secret,
                held=self._holder.held(),
                runtimes=None if runtimes == told else runtimes,
                draining=self._holder.draining,
                sandbox=self._holder.sandbox_name,
            )

        while True:
            renewed = Renewed.model_validate_json(await self._insist(connection, "heartbeat", heartbeat))
            told = runtimes
            if self.lapsed:  # this renewal comes too late for them, as it does when a machine wakes
                self._holder.give_up_movable()
            self._safe_until = sent_at + lease.failover_seconds - min(lease.failover_seconds / 4, 15)
            self._usable.set()
            if not self._online:
                log.info("online", machine=self._machine.name, url=self._machine.server.url)
                self._online = True
            for order in renewed.orders:
                self._holder.obey(order)
            pause = on_the_beat(lease.heartbeat_seconds, lease.heartbeat_seconds / _BEATS)
            await connection.while_alive(self._beat_now.wait(), pause)

    async def _insist(self, connection: Connection, verb: subjects.Verb, build: Callable[[], Message]) -> bytes:
        """Repeats a request for as long as this connection lives."""
        backoff = Backoff()
        while True:
            try:
                return await connection.request(verb, _encode(build()), self._request_seconds)
            except Unreachable:
                await connection.check(self._request_seconds)
            await backoff.pause()

    async def _hear_order(self, message: Msg) -> None:
        with contextlib.suppress(ValidationError):  # an order of a newer server
            self._holder.obey(Order.model_validate_json(message.data))

    async def _hear_call(self, message: Msg) -> None:
        assert self._connection
        answering = asyncio.create_task(calls.answer(self._connection, message))
        self._answering.add(answering)
        answering.add_done_callback(self._answering.discard)


def _encode(message: Message | bytes) -> bytes:
    return message if isinstance(message, bytes) else message.model_dump_json().encode()

"""One process's connections and background work, shared by the services that run in it."""

import asyncio
import contextlib
import functools
import gc
import signal
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Any

import nats.errors
import stamina
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg

from airside_chassis import http, tracing
from airside_chassis.duties import Duty, Work
from airside_chassis.hints import Hints
from airside_chassis.observed import Allowance
from airside_chassis.settings import Settings
from airside_protocol import subjects
from airside_store.database import UNAVAILABLE, Database, Publish, Row, Transaction
from airside_store.events import log as events
from airside_store.migrate import migrate, pending_migrations
from airside_store.pool import open_pool
from airside_store.vault import Vault

if TYPE_CHECKING:
    from redis.asyncio import Redis

    from airside_chassis.metrics import Metrics

log = structlog.get_logger()


class Service:
    """Each service has an `async def setup(service)` that registers its work here."""

    def __init__(self, settings: Settings, db: Database, connection: Client, component: str) -> None:
        self.settings, self.db, self.nats = settings, db, connection
        self.leaving = asyncio.Event()
        """Set at SIGTERM, and `stopping` once the time to drain has passed."""
        self.stopping = asyncio.Event()
        self.metrics = self._open_metrics(component) if settings.metrics_port else None
        self.serves_http = False
        self._background: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self._draining: list[Callable[[], Coroutine[Any, Any, None]]] = []

    def _open_metrics(self, component: str) -> "Metrics":
        from airside_chassis.metrics import Metrics

        metrics, pool = Metrics(), self.db.connection

        async def refresh() -> None:
            metrics.connections.labels("busy").set(pool.get_size() - pool.get_idle_size())
            metrics.connections.labels("limit").set(pool.get_max_size())
            metrics.ready.labels(component).set(await self.is_ready())

        metrics.refreshers.append(refresh)
        return metrics

    def leave(self) -> None:
        """Asked again, it stops at once."""
        delay = 0 if self.leaving.is_set() else self.settings.drain_seconds
        self.leaving.set()
        asyncio.get_running_loop().call_later(delay, self.stopping.set)

    @functools.cached_property
    def redis(self) -> "Redis":
        """Holds only what may be lost, so a caller carries on when it raises `RedisError`."""
        from redis.asyncio import Redis  # not on the path to being ready
        from redis.asyncio.retry import Retry
        from redis.backoff import NoBackoff

        url = self.settings.redis_url.get_secret_value()
        return Redis.from_url(url, socket_timeout=0.5, socket_connect_timeout=0.5, retry=Retry(NoBackoff(), 1))

    def spawn(self, run: Callable[[], Coroutine[Any, Any, None]], *, drains: bool = False) -> None:
        """At shutdown it is cancelled, or, if it `drains`, left to end by itself once `stopping` is set."""
        (self._draining if drains else self._background).append(run)

    async def on(self, subject: str, hear: Callable[[bytes], None], queue: str = "") -> None:
        async def callback(message: Msg) -> None:
            hear(message.data)

        await self.nats.subscribe(subject, queue=queue, cb=callback)

    async def answer(self, subject: str, queue: str, handle: Callable[[Msg], Awaitable[None]], workers: int) -> None:
        """Handle so many requests at once, and finish those that have arrived before stopping."""
        free, running = asyncio.Semaphore(workers), set[asyncio.Task[None]]()

        async def work(message: Msg) -> None:
            try:
                await handle(message)
            except Exception:
                log.exception("request failed", subject=subject)
            finally:
                free.release()

        async def begin(message: Msg) -> None:
            await free.acquire()
            running.add(task := asyncio.create_task(work(message)))
            task.add_done_callback(running.discard)

        async def finish() -> None:
            await self.stopping.wait()
            with contextlib.suppress(nats.errors.Error, TimeoutError):
                async with asyncio.timeout(10):
                    if self.nats.is_connected:
                        await subscription.drain()  # type: ignore[no-untyped-call]
                    await asyncio.gather(*running)

        subscription = await self.nats.subscribe(subject, queue=queue, cb=begin)
        self.spawn(finish, drains=True)

    async def duty(self, name: str, work: Work, *, every: float, on: str | None = None, **pace: float) -> Duty:
        """Run `work` on a timer, and in one replica for each message on the subject `on`."""
        duty = Duty(name, work, every, **pace)
        if self.metrics:
            duty.on_failure = self.metrics.duty_failures.labels(name).inc
        if on:
            await self.on(on, lambda _: duty.wake(), queue=name)
        self.spawn(duty.run)
        return duty

    async def consume(self, name: str, types: Sequence[str], handler: events.Handler) -> None:
        """Hand each event whose type is like one of `types` (SQL patterns) to the handler, once and in order."""
        await events.register(self.db, name)
        work = functools.partial(events.consume, self.db, name, types, _traced(name, handler))
        sweep = self.db.clocks.sweep
        await self.duty(name, work, every=5 * sweep, on=subjects.EVENTS, lag=0.1, rest=sweep / 5)

    async def is_ready(self) -> bool:
        with contextlib.suppress(*UNAVAILABLE):
            async with asyncio.timeout(2):
                await self.db.connection.execute("select")
            return self.nats.is_connected and not self.leaving.is_set()
        return False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            background = [group.create_task(run()) for run in self._background]
            draining = [group.create_task(run()) for run in self._draining]
            await self.stopping.wait()
            await asyncio.gather(*draining)
            with contextlib.suppress(nats.errors.Error, TimeoutError):
                await self.nats.flush(2)
            for task in background:
                task.cancel()


def _traced(name: str, handler: events.Handler) -> events.Handler:
    async def handle(tx: Transaction, batch: list[Row]) -> None:
        started = time.time_ns()
        await handler(tx, batch)
        for traceparent, count in Counter(filter(None, (event["traceparent"] for event in batch))).items():
            tracing.record(f"consume {name}", traceparent, started, events=count)

    return handle if tracing.is_on() else handler


_nats_warnings: defaultdict[type, Allowance] = defaultdict(lambda: Allowance(0.1))


async def _note_nats_error(error: Exception) -> None:
    if _nats_warnings[type(error)].take():  # an outage would write five lines a second
        log.warning("nats", reason=repr(error))


async def _open_database(settings: Settings, publish: Publish, migrating: bool) -> Database:
    """Waits for PostgreSQL, and for the migrations, since everything may be starting at once."""
    url = settings.database_url.get_secret_value()
    async for attempt in stamina.retry_context(UNAVAILABLE, attempts=None, timeout=120, wait_max=1, wait_jitter=0.05):
        with attempt:
            if migrating:
                await migrate(url)
            pool = await open_pool(url, settings.database_connections)
    while await pending_migrations(pool):
        log.warning("waiting for `airside migrate`")
        await asyncio.sleep(1)
    return Database(pool, publish, Vault(settings.secret_key.get_secret_value()), settings.clocks)


async def serve(settings: Settings, setups: dict[str, Callable[[Service], Awaitable[None]]], migrating: bool) -> None:
    """Run the named services until SIGTERM or SIGINT."""
    component = next(iter(setups)) if len(setups) == 1 else "server"
    tracing.configure(component)
    structlog.contextvars.bind_contextvars(component=component)
    connection = Client()
    hints = Hints(connection)
    connecting = connection.connect(
        settings.nats_url.get_secret_value().split(","),
        max_reconnect_attempts=-1,
        reconnect_time_wait=0.2,  # type: ignore[arg-type]
        ping_interval=10,
        error_cb=_note_nats_error,
    )
    db, _ = await asyncio.gather(_open_database(settings, hints.publish, migrating), connecting)
    service = Service(settings, db, connection, component)
    service.spawn(hints.duty.run)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, service.leave)
    for setup in setups.values():
        await setup(service)
    if not service.serves_http:
        http.serve_health(service)
    http.serve_metrics(service)
    gc.freeze()  # so that no collection ever walks the modules and routes again
    gc.enable()
    try:
        await service.run()
    finally:
        db.connection.terminate()

"""Works through the queue of deliveries. A slow endpoint takes only a few slots, so it holds up no other."""

import asyncio
import importlib
import random
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from types import ModuleType

import structlog

from airside_chassis.notices import NoticeSettings
from airside_chassis.service import Service
from airside_notifier.channels import Parcel, Undelivered
from airside_protocol.problems import Problem
from airside_protocol.resources.webhooks import DeliveryAttempt
from airside_store.database import UNAVAILABLE, Row
from airside_store.notices import deliveries

log = structlog.get_logger()

_AT_A_TIME = 4
_DRAIN_SECONDS = 5


class Sender:
    def __init__(self, service: Service, settings: NoticeSettings, channels: Sequence[str], slots: int) -> None:
        self._service, self._db, self._settings = service, service.db, settings
        self._channels, self._slots = channels, slots
        self._modules: dict[str, ModuleType] = {}
        self._sending: dict[asyncio.Task[None], str] = {}

    async def start(self) -> None:
        name, every = f"send-{self._channels[0]}", self._db.clocks.sweep
        self._duty = await self._service.duty(name, self._claim, every=every, on=deliveries.QUEUED)
        self._service.spawn(self._drain, drains=True)

    async def _drain(self) -> None:
        """Lets what is under way be recorded, so that a restart does not send it again."""
        await self._service.stopping.wait()
        if self._sending:
            await asyncio.wait(self._sending, timeout=_DRAIN_SECONDS)

    async def _claim(self) -> bool:
        most = min(self._slots - len(self._sending), _AT_A_TIME)
        if not most or self._service.stopping.is_set():
            return False
        busy = [endpoint for endpoint, count in Counter(self._sending.values()).items() if count >= _AT_A_TIME]
        claimed = await deliveries.claim(self._db, self._channels, busy, most, 2 * self._settings.delivery_timeout)
        for delivery in claimed:
            task = asyncio.create_task(self._deliver(delivery))
            self._sending[task] = delivery["endpoint_id"]
            task.add_done_callback(self._done)
        return len(claimed) == most

    def _done(self, task: asyncio.Task[None]) -> None:
        del self._sending[task]
        self._duty.wake()

    async def _deliver(self, delivery: Row) -> None:
        started, failure = time.monotonic(), None
        attempt = DeliveryAttempt(at=datetime.now(UTC).isoformat(), status=None, error=None, milliseconds=0)
        try:
            attempt["status"] = await self._send(delivery)
        except Undelivered as error:
            failure = error
            attempt["status"], attempt["error"] = error.status, str(error).replace("\0", "")[:500]
        attempt["milliseconds"] = round((time.monotonic() - started) * 1000)
        pauses = self._settings.delivery_retries[delivery["tries"] - 1 :]
        retry_in = pauses[0] * random.uniform(0.8, 1.2) if failure and not failure.final and pauses else None
        try:
            await deliveries.record(self._db, delivery, attempt, retry_in)
            if failure and failure.gone:
                await deliveries.close_endpoint(self._db, delivery)
        except UNAVAILABLE as error:
            log.warning("delivery not recorded", delivery=delivery["id"], reason=repr(error))

    async def _send(self, delivery: Row) -> int | None:
        if not delivery["enabled"]:
            raise Undelivered("The endpoint is disabled.", final=True)
        channel, seconds = delivery["channel"], self._settings.delivery_timeout
        try:
            if channel not in self._modules:  # slow to import
                module = await asyncio.to_thread(importlib.import_module, f"airside_notifier.channels.{channel}")
                self._modules[channel] = module
            secret = delivery["sealed"] and self._db.vault.open(delivery["sealed"])
            parcel = Parcel(
                delivery["id"], delivery["url"] or delivery["email"], secret, delivery["payload"], self._settings
            )
            async with asyncio.timeout(seconds):
                status: int | None = await self._modules[channel].send(parcel)
                return status
        except Undelivered:
            raise
        except TimeoutError:
            raise Undelivered(f"There was no answer within {seconds:g} s.") from None
        except Problem as problem:
            raise Undelivered(problem.detail) from None
        except Exception as error:
            log.exception("delivery failed", delivery=delivery["id"])
            raise Undelivered(f"Sending failed ({type(error).__name__}); the server's log has more.") from None

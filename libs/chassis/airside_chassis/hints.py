"""Messages that say "look now". A timer repeats each, so one may be lost, and equal ones in a burst go once."""

import contextlib

import nats.errors
from nats.aio.client import Client

from airside_chassis.duties import Duty


class Hints:
    def __init__(self, connection: Client) -> None:
        self._connection = connection
        self._waiting: dict[tuple[str, bytes], None] = {}
        self.duty = Duty("hints", self.flush, every=3600)

    async def publish(self, subject: str, payload: bytes) -> None:
        self._waiting[subject, payload] = None
        self.duty.wake()

    async def flush(self) -> None:
        batch, self._waiting = self._waiting, {}
        for subject, payload in batch:
            with contextlib.suppress(nats.errors.Error):
                await self._connection.publish(subject, payload)

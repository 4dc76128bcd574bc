"""The notifier's duties."""

from functools import partial

from airside_chassis.service import Service
from airside_protocol import subjects
from airside_store.database import Row, Transaction
from airside_store.events import log
from airside_store.notices import telling


async def setup(service: Service) -> None:
    async def tell(tx: Transaction, events: list[Row]) -> None:
        await telling.tell(tx, events)

    sequence = partial(log.sequence, service.db)
    await service.duty("sequence", sequence, every=service.db.clocks.sweep, on=subjects.OUTBOX, rest=0.002)
    await service.consume("inbox", telling.EVENT_TYPES, tell)

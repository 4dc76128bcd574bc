"""The notifier's duties."""

from functools import partial

from airside_chassis.service import Service
from airside_protocol import subjects
from airside_store.events import log


async def setup(service: Service) -> None:
    sequence = partial(log.sequence, service.db)
    await service.duty("sequence", sequence, every=service.db.clocks.sweep, on=subjects.OUTBOX, rest=0.002)

"""The notifier's duties."""

from functools import partial

from airside_chassis import settings
from airside_chassis.notices import NoticeSettings
from airside_chassis.service import Service
from airside_notifier.sending import Sender
from airside_protocol import subjects
from airside_store.database import Row, Transaction
from airside_store.events import log
from airside_store.events.retention import Retention, prune
from airside_store.notices import deliveries, telling, webhooks


class NotifierSettings(NoticeSettings):
    retention: Retention = Retention()


async def setup(service: Service) -> None:
    db, chosen = service.db, settings.read(NotifierSettings)

    async def tell(tx: Transaction, events: list[Row]) -> None:
        if notices := await telling.tell(tx, events):
            await deliveries.queue_notices(tx, notices, by_email=chosen.smtp_url is not None)

    await service.duty("sequence", partial(log.sequence, db), every=db.clocks.sweep, on=subjects.OUTBOX, rest=0.002)
    await service.consume("inbox", telling.EVENT_TYPES, tell)
    await service.consume("webhooks", ["%"], webhooks.queue_events)
    await service.duty("retention", partial(prune, db, chosen.retention), every=chosen.retention.every)
    await Sender(service, chosen, ("webhook", "push", "email"), slots=64).start()
    await Sender(service, chosen, ("apprise",), slots=2).start()  # each takes a process

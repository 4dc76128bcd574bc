"""Deleting what is old, a short batch at a time."""

from pydantic import BaseModel, NonNegativeFloat, PositiveFloat

from airside_store import queries
from airside_store.database import Database

sql = queries.load(__file__)

BATCH = 2000
PASSING_EVENTS = (
    "activity.%", "session.%", "comment.%", "inbox.%", "subscription.%", "notice",
    "task.used", "task.updated", "machine.online", "machine.offline",
)  # fmt: skip
"""These only say that a resource changed. The rest are history, which timelines and the audit log read."""


class Retention(BaseModel):
    """Zero keeps for ever."""

    raw_output_days: NonNegativeFloat = 14
    event_days: NonNegativeFloat = 30
    delivery_days: NonNegativeFloat = 14
    notice_days: NonNegativeFloat = 365
    every: PositiveFloat = 15 * 60
    """Seconds between rounds."""


async def prune(db: Database, keep: Retention) -> bool:
    """True if more may be due."""
    counts = [await sql.idempotency_keys(db, most=BATCH)]
    for query, days in (
        (sql.raw_output, keep.raw_output_days),
        (sql.events, keep.event_days),
        (sql.deliveries, keep.delivery_days),
        (sql.notices, keep.notice_days),
    ):
        if days:
            counts.append(await query(db, days=days, most=BATCH, types=PASSING_EVENTS))
    return BATCH in counts

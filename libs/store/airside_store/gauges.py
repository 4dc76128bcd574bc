"""Counts over all workspaces, for the operator's metrics."""

from airside_store import queries
from airside_store.database import Database, Row

sql = queries.load(__file__)

_MOST_EVENTS = 200_000


async def queues(db: Database) -> list[Row]:
    """By `workspace` and the labels that agents `need`: tasks `waiting`, `held` and `running`, the age of the
    `oldest` that waits, and the slots `wanted` by work that any machine with those labels could take."""
    return list(await sql.queues(db))


async def totals(db: Database) -> Row:
    row: Row = await sql.totals(db)
    return row


async def consumer_lags(db: Database) -> list[Row]:
    return list(await sql.consumer_lags(db))


async def task_changes(db: Database, after: int, head: int) -> list[Row]:
    """Claims and endings between two positions of the event log. After a long gap, only the latest."""
    return list(await sql.task_changes(db, after=max(after, head - _MOST_EVENTS), head=head))


async def trace_of(db: Database, task_id: str | None) -> str | None:
    traceparent: str | None = await sql.trace_of(db, id=task_id)
    return traceparent

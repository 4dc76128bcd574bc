"""The ordered log of events: filling it from the outbox, and reading it for feeds and durable consumers."""

from collections.abc import Awaitable, Callable, Sequence

from airside_protocol import subjects
from airside_store import queries
from airside_store.database import Database, Row, Transaction

sql = queries.load(__file__)

BATCH = 500

Handler = Callable[[Transaction, list[Row]], Awaitable[None]]


async def sequence(db: Database) -> bool:
    """Give committed events their positions. True if more may be waiting."""
    moved: int = await sql.sequence(db, most=BATCH)
    if moved:
        await db.publish(subjects.EVENTS, b"")
    return moved == BATCH


async def bounds(db: Database) -> Row:
    """The `head` of the log, and the position up to which it is `pruned`."""
    row: Row = await sql.bounds(db)
    return row


async def read(db: Database, workspace_id: str, after: int, limit: int) -> list[Row]:
    """Each event's `position`, `type` and `resource`, with its `audience` if it is private."""
    return list(await sql.read(db, workspace_id=workspace_id, after=after, limit=limit, only=None))


async def read_some(tx: Transaction, workspace_id: str, positions: list[int]) -> list[Row]:
    span = {"after": min(positions) - 1, "limit": len(positions)}
    return list(await sql.read(tx, workspace_id=workspace_id, only=positions, **span))


async def active_workspaces(db: Database, after: int) -> Row:
    """The `head` of the log, and the `ids` of the workspaces that have events after a position."""
    row: Row = await sql.active_workspaces(db, after=after)
    return row


async def consume(db: Database, name: str, types: Sequence[str], handler: Handler) -> bool:
    """Hand the next events of these types to the handler, and move the cursor in the same transaction.

    So its writes happen exactly once, whichever replica runs it. The transaction belongs to no workspace:
    use `tx.as_system(event["workspace_id"])`. True if more may be waiting.
    """
    if not await sql.has_work(db, name=name, types=types):
        return False
    async with db.system("").write() as tx:
        span = await sql.advance(tx, name=name, most=BATCH)
        if span is None:
            return False
        if events := await sql.between(tx, types=types, **span):
            await handler(tx, events)
    return bool(span["last"] - span["after"] == BATCH)


async def register(db: Database, name: str) -> None:
    """A new consumer starts at the head."""
    await sql.register(db, name=name)

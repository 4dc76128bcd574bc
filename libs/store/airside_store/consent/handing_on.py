"""Keeps an agent whose tool calls need approval from having another agent make them unasked."""

from airside_store import queries
from airside_store.database import Transaction

sql = queries.load(__file__)


async def mark(tx: Transaction, issue_id: str) -> None:
    """Note that the caller writes on a locked issue. If it must ask, so must the tasks that its words reach."""
    if tx.asks:
        await sql.mark(tx, id=issue_id)

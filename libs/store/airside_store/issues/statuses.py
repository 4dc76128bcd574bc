"""Finding a status by its name."""

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Caller, Row

sql = queries.load(__file__)

CLOSED = ("done", "cancelled")


async def find(caller: Caller, name: str) -> Row:
    """Its `name` and `category`. "In Progress", "in-progress" and "in_progress" are the same."""
    status: Row | None = await sql.find(caller, name=name.strip())
    if status is None:
        raise Problem("unknown_status", f"There is no status '{name}'; choose one of {await sql.names(caller)}.")
    return status

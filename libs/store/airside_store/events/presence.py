"""Naming the members who are online."""

from airside_store import queries
from airside_store.database import Caller

sql = queries.load(__file__)


async def show(caller: Caller, actor_ids: list[str]) -> str:
    return str(await sql.show(caller, ids=actor_ids))

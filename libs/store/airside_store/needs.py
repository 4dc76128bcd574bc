"""Everything that waits on a member, in one query."""

from airside_store import queries
from airside_store.database import Caller
from airside_store.paging import Window

sql = queries.load(__file__)


async def page(caller: Caller, window: Window) -> str:
    """Oldest first."""
    return window.page(await sql.page(caller, most_wakes=caller.db.clocks.automatic_wakes, **window.arguments))

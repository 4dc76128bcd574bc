"""What happened to an issue, and who did it."""

from airside_store import queries
from airside_store.database import Caller
from airside_store.paging import Window

sql = queries.load(__file__)


async def page(caller: Caller, issue_id: str, window: Window) -> str:
    return window.page(await sql.page(caller, issue_id=issue_id, **window.arguments))

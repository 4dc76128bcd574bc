"""Search across issues and their comments. The migration `0021_search` explains the index."""

from airside_store import queries
from airside_store.database import Caller
from airside_store.paging import Window

sql = queries.load(__file__)

MOST_RESULTS = 1000


async def page(caller: Caller, text: str, window: Window) -> str:
    return window.page(await sql.page(caller, text=text.strip(), most=MOST_RESULTS, **window.arguments))

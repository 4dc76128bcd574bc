"""Notices about the server itself, for the admins of every workspace."""

from datetime import datetime

from airside_store import queries
from airside_store.database import Database

sql = queries.load(__file__)


async def tell(db: Database, title: str, body: str) -> None:
    for workspace in await sql.by_workspace(db):
        async with db.system(workspace["id"]).write() as tx:
            tx.emit("notice", to=workspace["admins"], title=title, body=body)


async def founded(db: Database) -> datetime:
    """When the first workspace was made; with none, now."""
    time: datetime = await sql.founded(db)
    return time

"""The audit log: the events that bear on security."""

from airside_store import queries
from airside_store.accounts import users, workspaces
from airside_store.database import Caller, Database
from airside_store.paging import Window

sql = queries.load(__file__)


async def page(caller: Caller, window: Window, type: str, actor_id: str | None) -> str:
    return window.page(await sql.page(caller, type=type, actor=actor_id, **window.arguments))


async def failed_sign_in(db: Database, user_id: str | None, **data: str) -> None:
    """One that names no account goes to the first workspace, without what was typed, which may be a password."""
    async with users.write(db) as tx:
        for member in await users.memberships(tx, user_id) if user_id else []:
            tx.as_system(member["workspace_id"]).emit("sign_in.failed", member["id"], private_to=member["id"], **data)
        if not tx.events and (first := await workspaces.first_id(tx)):
            tx.as_system(first).emit("sign_in.failed", private_to=first, **data)

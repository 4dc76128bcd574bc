"""The enrolment token with which a new server's own daemons join."""

from airside_store import queries
from airside_store.accounts import workspaces
from airside_store.database import Caller, Database
from airside_store.machines import registry
from airside_store.vault import new_token

sql = queries.load(__file__)


async def enrol(db: Database, owner_name: str) -> str:
    """A token for shared machines of the first workspace, which is created with its owner if need be."""
    user_id = await workspaces.first_owner(db, owner_name)
    workspace_id, member_id = await sql.member(db, slug=workspaces.FIRST_SLUG, user_id=user_id)
    async with Caller(db, db.connection, workspace_id, member_id, "member", member_id, "owner").write() as tx:
        _, token = await registry.add_enrolment(tx, {"name": new_token("pool-")[:11], "shared": True})
    return token

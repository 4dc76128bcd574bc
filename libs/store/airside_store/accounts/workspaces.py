"""Creating workspaces, their settings, and the first owner."""

from typing import get_args

from airside_protocol.resources.workspaces import WorkspaceCreate, WorkspacePatch
from airside_protocol.states import StatusCategory
from airside_store import queries
from airside_store.accounts import members, users
from airside_store.database import Caller, Database, Transaction

sql = queries.load(__file__)

FIRST_SLUG = "main"


async def create(tx: Transaction, user_id: str, fields: WorkspaceCreate) -> str:
    workspace_id = await sql.create(
        tx,
        slug=fields["slug"].lower(),
        name=fields.get("name", fields["slug"]),
        key_prefix=fields.get("key_prefix", "AIR").upper(),
        categories=get_args(StatusCategory),
    )
    owner = await members.join(tx.as_system(workspace_id), user_id, "owner")
    return await show(owner)


async def show(caller: Caller) -> str:
    return str(await sql.show(caller))


async def update(tx: Transaction, fields: WorkspacePatch) -> None:
    await sql.update(tx, name=fields.get("name"), guidance=fields.get("guidance"))
    tx.emit("workspace.updated", tx.workspace_id, fields=sorted(fields))


async def first_id(tx: Transaction) -> str | None:
    workspace_id: str | None = await sql.id_of(tx, slug=FIRST_SLUG)
    return workspace_id


async def owns_first(db: Database, user_id: str) -> bool:
    return any(m["slug"] == FIRST_SLUG and m["role"] == "owner" for m in await users.memberships(db, user_id))


async def first_owner(db: Database, name: str) -> str:
    """The user who owns the first workspace. On an empty database, both are created."""
    user_id: str | None = await sql.owner_of(db, slug=FIRST_SLUG)
    if user_id is None:
        async with users.write(db) as tx:
            user_id = await users.create(tx, name)
            await create(tx, user_id, {"slug": FIRST_SLUG, "name": "Airside"})
    return user_id

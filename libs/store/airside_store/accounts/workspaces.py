"""Creating workspaces, and the first owner."""

from typing import get_args

from airside_protocol.resources.workspaces import WorkspaceCreate
from airside_protocol.states import StatusCategory
from airside_store import queries
from airside_store.database import Database

sql = queries.load(__file__)

FIRST_SLUG = "main"


async def create(db: Database, user_id: str, fields: WorkspaceCreate) -> str:
    resource: str = await sql.create(
        db,
        user_id=user_id,
        slug=fields["slug"].lower(),
        name=fields.get("name", fields["slug"]),
        key_prefix=fields.get("key_prefix", "AIR").upper(),
        categories=get_args(StatusCategory),
    )
    return resource


async def first_owner(db: Database, name: str) -> str:
    """The user who owns the first workspace. On an empty database, both are created."""
    user_id: str | None = await sql.owner_of(db, slug=FIRST_SLUG)
    if user_id is None:
        user_id = str(await sql.create_user(db, name=name))
        await create(db, user_id, {"slug": FIRST_SLUG, "name": "Airside"})
    return user_id

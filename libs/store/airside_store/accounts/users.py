"""A person, who may be a member of several workspaces."""

from contextlib import AbstractAsyncContextManager
from typing import Any

from airside_protocol import subjects
from airside_store import queries
from airside_store.database import Caller, Database, Row, Transaction

sql = queries.load(__file__)


def write(db: Database) -> AbstractAsyncContextManager[Transaction]:
    """A transaction that belongs to no workspace."""
    return db.system("").write()


async def create(tx: Transaction, name: str, email: str | None = None, password_hash: str | None = None) -> str:
    return str(await sql.create(tx, name=name.strip(), email=email and email.strip(), password_hash=password_hash))


async def show(source: Database | Caller, user: Row, can_create_workspaces: bool) -> str:
    return str(await sql.show(source, **user, can_create_workspaces=can_create_workspaces))


async def by_email(source: Database | Caller, email: str) -> Row | None:
    user: Row | None = await sql.by_email(source, email=email.strip())
    return user


async def memberships(source: Database | Caller, user_id: str) -> list[Row]:
    return list(await sql.memberships(source, user_id=user_id))


def as_member(tx: Transaction, member: Row) -> Transaction:
    return tx.as_system(member["workspace_id"]).acting_as(member["id"], "member", member["id"], member["role"])


async def rename(tx: Transaction, user_id: str, name: str) -> None:
    await sql.rename(tx, user_id=user_id, name=name.strip())
    for member in await memberships(tx, user_id):
        as_member(tx, member).emit("member.updated", member["id"], name=name.strip())


async def record(tx: Transaction, user_id: str, type: str, subject_id: str | None = None, **data: Any) -> None:
    """Note an act of the user's in the audit log of each of their workspaces, but not on others' live feeds."""
    for member in await memberships(tx, user_id):
        as_member(tx, member).emit(type, subject_id or member["id"], private_to=member["id"], **data)


async def recheck_sockets(tx: Transaction, user_id: str) -> None:
    for member in await memberships(tx, user_id):
        tx.after_commit(subjects.REVOKED, member["id"].encode())

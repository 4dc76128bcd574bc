"""Passwords, and the links that reset them."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from airside_protocol.problems import Forbidden
from airside_store import queries
from airside_store.accounts import members, tokens, users
from airside_store.database import Database, Row, Transaction

if TYPE_CHECKING:
    from pwdlib import PasswordHash

sql = queries.load(__file__)

# Each hash takes 64 MiB and a core, so a burst of sign-ins waits here and leaves the other requests alone.
_HASHING = ThreadPoolExecutor(2, "argon2")


@functools.cache
def _argon2() -> "PasswordHash":
    from pwdlib import PasswordHash

    return PasswordHash.recommended()


async def hashed(password: str) -> str:
    return await asyncio.wrap_future(_HASHING.submit(lambda: _argon2().hash(password)))


async def matches(password: str, password_hash: str | None) -> bool:
    """Takes as long without a hash, so that the time does not tell which emails have accounts."""
    if password_hash is None:
        await hashed(password)
        return False
    return await asyncio.wrap_future(_HASHING.submit(lambda: _argon2().verify(password, password_hash)))


async def hash_of(db: Database, user_id: str) -> str | None:
    password_hash: str | None = await sql.hash_of(db, user_id=user_id)
    return password_hash


async def change(tx: Transaction, user: Row, email: str | None, password_hash: str | None) -> None:
    """A new password signs every other browser out."""
    user_id = user["user_id"]
    await sql.change(tx, user_id=user_id, email=email and email.strip(), password_hash=password_hash)
    if email:
        await users.record(tx, user_id, "account.email_changed", email=email)
    if password_hash:
        await users.record(tx, user_id, "account.password_changed")
        await tokens.revoke_all(tx, user_id, ("browser", "link", "reset"), but=user["token_id"])


async def _require_authority(tx: Transaction, admin_user_id: str, user_id: str) -> None:
    """Whoever holds a reset link can become that user, so it must give its maker nothing that they lack."""
    roles = {member["workspace_id"]: member["role"] for member in await users.memberships(tx, admin_user_id)}
    theirs = await users.memberships(tx, user_id)
    allowed = {"owner": ("owner", "admin", "member"), "admin": ("admin", "member")}
    if not theirs or any(m["role"] not in allowed.get(roles.get(m["workspace_id"], ""), ()) for m in theirs):
        raise Forbidden(
            "beyond_your_workspaces",
            "A reset link must come from someone who runs every workspace of that member, and is an owner wherever "
            "they are; the server's operator can make one with `airside setup --reset EMAIL`.",
        )


async def make_reset_link(tx: Transaction, member: Row) -> tuple[str, Row]:
    if member["id"] == tx.actor_id:
        raise Forbidden("own_password", "Change your own password with `airside member password`.")
    admin_user_id = (await members.find(tx, tx.actor_id))["user_id"]
    await _require_authority(tx, admin_user_id, member["user_id"])
    tx.emit("account.reset_link_created", member["id"], private_to=member["id"])
    return await tokens.issue(tx, tokens.Rights(member["user_id"]), "reset", seconds=tokens.DAY, made_by=admin_user_id)


async def reset(tx: Transaction, link: str, email: str | None, password_hash: str) -> str:
    """The user's id. Their machines end with their tokens, or an admin could use a link to get onto a private one."""
    redeemed = await tokens.redeem(tx, link, "reset")
    user_id: str = redeemed["user_id"]
    if redeemed["made_by"]:
        await _require_authority(tx, redeemed["made_by"], user_id)
    await sql.change(tx, user_id=user_id, email=email and email.strip(), password_hash=password_hash)
    await sql.forget_identities(tx, user_id=user_id)
    await users.record(tx, user_id, "account.password_reset")
    await tokens.revoke_all(tx, user_id)
    for member in await users.memberships(tx, user_id):
        await members.cut_off(users.as_member(tx, member), member["id"])
    return user_id

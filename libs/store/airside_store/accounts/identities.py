"""Users as an OpenID Connect provider knows them."""

from collections.abc import Collection, Mapping
from typing import Any

from airside_protocol import limits
from airside_protocol.problems import Forbidden
from airside_store import queries
from airside_store.accounts import invitations, members, users, workspaces
from airside_store.database import Transaction

sql = queries.load(__file__)

Claims = Mapping[str, Any]


async def connect(tx: Transaction, user_id: str, claims: Claims) -> None:
    if await sql.user_of(tx, issuer=claims["iss"], subject=claims["sub"]) != user_id:
        await sql.connect(tx, issuer=claims["iss"], subject=claims["sub"], user_id=user_id)
        await users.record(tx, user_id, "account.oidc_connected", issuer=claims["iss"])


async def user_for(tx: Transaction, claims: Claims, invitation: str | None, open_domains: Collection[str]) -> str:
    """Never found by email: anyone can put another's address on an account here, and wait for them to arrive."""
    user_id: str | None = await sql.user_of(tx, issuer=claims["iss"], subject=claims["sub"])
    if user_id is None:
        email = claims.get("email") if claims.get("email_verified") is True else None
        is_welcome = email is not None and email.rpartition("@")[2].lower() in open_domains
        first = await workspaces.first_id(tx) if is_welcome else None
        if not invitation and not first:
            raise Forbidden("not_invited", "You have no account here; ask an admin for an invitation.")
        name = claims.get("name") or claims.get("preferred_username") or email or claims["sub"]
        user_id = await users.create(tx, " ".join(name.split())[: limits.NAME_CHARACTERS], email)
        await connect(tx, user_id, claims)
        if first and not invitation:
            await members.join(tx.as_system(first), user_id, "member", by="email domain")
    if invitation:
        await invitations.accept(tx, invitation, user_id)
    return user_id

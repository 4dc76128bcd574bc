"""Issuing tokens, and finding who is behind one."""

from typing import Literal

from airside_protocol.briefs import TASK_TOKEN_PREFIX
from airside_protocol.problems import NotFound, Unauthenticated
from airside_store import queries
from airside_store.database import Caller, Database, Row
from airside_store.vault import digest, new_token

sql = queries.load(__file__)

Kind = Literal["personal", "browser", "link"]


def _unknown() -> Unauthenticated:
    return Unauthenticated("invalid_token", "The token is unknown, expired or revoked; sign in again.")


async def issue(
    db: Database, user_id: str, kind: Kind, name: str = "", seconds: float | None = None
) -> tuple[str, Row]:
    token = new_token("air_")
    return token, await sql.issue(db, hash=digest(token), kind=kind, user_id=user_id, name=name, seconds=seconds)


async def redeem_link(db: Database, link: str) -> str:
    user_id: str | None = await sql.redeem_link(db, hash=digest(link))
    if user_id is None:
        raise Unauthenticated("invalid_link", "This sign-in link was used or has expired; run `airside open`.")
    return user_id


async def user_of(db: Database, token: str) -> Row:
    row: Row | None = await sql.member_of(db, hash=digest(token), slug="")
    if row is None:
        raise _unknown()
    return row


async def caller_of(db: Database, token: str, slug: str | None) -> Caller:
    """An agent's token needs no slug, since it belongs to one workspace."""
    by_agent = token.startswith(TASK_TOKEN_PREFIX)
    row = await (sql.agent_of if by_agent else sql.member_of)(db, hash=digest(token), slug=slug and slug.lower())
    if row is None:
        raise _unknown()
    if row["actor_id"] is None:
        raise NotFound("workspace_not_found", f"You are not a member of a workspace called '{slug}'.")
    return Caller(
        db, db.connection, row["workspace_id"], row["actor_id"], "agent" if by_agent else "member",
        row["member_id"], row["role"], row["task_id"], row["scopes"],
    )  # fmt: skip

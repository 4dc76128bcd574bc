"""Finding who is behind a token. Every request starts here, with one query."""

import re

from airside_protocol.briefs import TASK_TOKEN_PREFIX
from airside_protocol.digests import digest
from airside_protocol.problems import NotFound, Unauthenticated
from airside_protocol.states import ActorType
from airside_store import queries
from airside_store.database import Caller, Database, Row

sql = queries.load(__file__)

APP_TOKEN_PREFIX = "air_app_"
_SLUG = re.compile(r"[A-Za-z0-9-]+")


def _known(row: Row | None) -> Row:
    if row is None:
        raise Unauthenticated("invalid_token", "The token is unknown, expired or revoked; sign in again.")
    return row


async def user_of(db: Database, token: str) -> Row:
    """The `user_id`, and the token's `token_id`, `scopes` and `ceiling`."""
    return _known(await sql.user_of(db, hash=digest(token)))


async def _members_of(db: Database, keys: list[tuple[str, str | None]]) -> list[Row | None]:
    hashes, slugs = zip(*keys, strict=True)
    found = {row["place"]: row for row in await sql.members_of(db, hashes=hashes, slugs=slugs)}
    return [found.get(place + 1) for place in range(len(keys))]


async def caller_of(db: Database, token: str, slug: str | None) -> Caller:
    """An agent's or an app's token needs no slug, since it belongs to one workspace."""
    type: ActorType = (
        "agent" if token.startswith(TASK_TOKEN_PREFIX) else "app" if token.startswith(APP_TOKEN_PREFIX) else "member"
    )
    wanted = slug and (slug.lower() if _SLUG.fullmatch(slug) else "-")  # one request's text must not spoil a batch
    if type == "member":
        row = _known(await db.batched(_members_of, (digest(token), wanted)))
    else:
        row = _known(await getattr(sql, f"{type}_of")(db, hash=digest(token), slug=wanted))
    if row["actor_id"] is None:
        raise NotFound("workspace_not_found", f"You are not a member of a workspace called '{slug}'.")
    return Caller(
        db, db.connection, row["workspace_id"], row["actor_id"], type,
        row["member_id"], row["role"], row["task_id"], row["scopes"], row["voice"], row["is_screened"], row["asks"],
    )  # fmt: skip

"""Issuing and revoking a person's tokens and links. None has wider rights than the one that it was made with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self, get_args

from airside_protocol.digests import digest
from airside_protocol.problems import Conflict, Forbidden, NotFound, Unauthenticated
from airside_protocol.resources.accounts import TokenCreate
from airside_protocol.states import Scope
from airside_store import queries
from airside_store.accounts import users
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.paging import Window, id_range
from airside_store.vault import new_token

sql = queries.load(__file__)

Kind = Literal["personal", "browser", "link", "reset"]

SCOPES: tuple[Scope, ...] = get_args(Scope)
DAY = 24 * 60 * 60
_DEFAULT_DAYS = 90


@dataclass(frozen=True, slots=True)
class Rights:
    """The most that a new token of this user may have."""

    user_id: str
    scopes: Sequence[str] = SCOPES
    ceiling: datetime | None = None

    @classmethod
    def of(cls, token: Row) -> Self:
        return cls(token["user_id"], token["scopes"], token["ceiling"])

    def require_full(self) -> None:
        """A new way to sign in would give a limited token every right, for ever."""
        if self.ceiling or "admin" not in self.scopes:
            raise Forbidden("limited_token", "A token that expires cannot make a lasting way in; sign in afresh.")


def with_implied(scopes: Iterable[Scope]) -> Sequence[Scope]:
    return SCOPES[: max(map(SCOPES.index, scopes)) + 1]


async def issue(
    source: Database | Caller,
    rights: Rights,
    kind: Kind,
    name: str = "",
    seconds: float | None = None,
    made_by: str | None = None,
) -> tuple[str, Row]:
    token = new_token("air_")
    row = await sql.issue(
        source, hash=digest(token), kind=kind, user_id=rights.user_id, scopes=rights.scopes, ceiling=rights.ceiling,
        name=name, seconds=seconds, made_by=made_by,
    )  # fmt: skip
    return token, row


def _usable(link: Row | None, kind: Kind) -> Row:
    if link is None:
        advice = "run `airside open`" if kind == "link" else "ask an admin for another"
        raise Unauthenticated("invalid_link", f"This link was used or has expired; {advice}.")
    return link


async def require_link(db: Database, link: str, kind: Kind) -> None:
    _usable(await sql.link(db, hash=digest(link), kind=kind), kind)


async def redeem(tx: Transaction, link: str, kind: Kind) -> Row:
    return _usable(await sql.redeem(tx, hash=digest(link), kind=kind), kind)


async def page(db: Database, user: Row, window: Window) -> str:
    return window.page(await sql.page(db, **user, id=None, **window.arguments))


async def create(tx: Transaction, user: Row, fields: TokenCreate) -> tuple[str, str]:
    """The resource, and the token."""
    scopes = with_implied(fields.get("scopes", user["scopes"]))
    if not set(scopes) <= set(user["scopes"]):
        raise Forbidden("missing_scope", "A new token cannot have a scope that this one lacks.")
    days = fields.get("expires_in_days", _DEFAULT_DAYS)
    rights = Rights(user["user_id"], scopes, user["ceiling"])
    token, row = await issue(tx, rights, "personal", fields["name"], days and days * DAY)
    await users.record(tx, user["user_id"], "token.created", row["id"], name=fields["name"], scopes=scopes)
    return (await sql.page(tx, **user, id=row["id"], cursor=None, limit=1))[0]["resource"], token


async def revoke(tx: Transaction, user_id: str, reference: str) -> None:
    matches = await sql.revoke(tx, user_id=user_id, name=reference.strip(), **id_range(reference))
    if not matches:
        raise NotFound("token_not_found", f"You have no token called '{reference}'; `airside token list` shows them.")
    if len(matches) > 1:
        candidates = ", ".join(match["id"] for match in matches)
        raise Conflict("ambiguous_name", f"'{reference}' could be {candidates}; use the id.")
    await users.record(tx, user_id, "token.revoked", matches[0]["id"], name=matches[0]["name"])
    await users.recheck_sockets(tx, user_id)


async def revoke_all(
    tx: Transaction, user_id: str, kinds: Sequence[Kind] = get_args(Kind), but: str | None = None
) -> None:
    await sql.revoke_all(tx, user_id=user_id, kinds=kinds, but=but)
    await users.recheck_sockets(tx, user_id)

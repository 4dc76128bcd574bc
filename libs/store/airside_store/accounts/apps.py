"""Registering OAuth apps. An app is an actor of one workspace."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from airside_protocol import subjects
from airside_protocol.digests import digest
from airside_protocol.problems import Conflict, NotFound, Problem
from airside_protocol.resources.apps import AppCreate, AppPatch, AppScope
from airside_store import queries
from airside_store.accounts import tokens
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.vault import new_token

sql = queries.load(__file__)

_SECRET_PREFIX = "air_secret_"
_DEFAULT_SCOPES: list[AppScope] = ["write"]
LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _is_safe(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return False
    is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
    return is_private and bool(parts.hostname) and uri.isprintable() and not set(uri) & set("#\\ ")


def _check_redirects(uris: Iterable[str]) -> None:
    for uri in uris:
        if not _is_safe(uri):
            raise Problem("invalid", f"A redirect URI is https, or http on loopback, with no fragment; '{uri}' is not.")


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    app: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if app is None:
        raise NotFound("app_not_found", f"No app is called '{reference}'; `airside app list` shows them.")
    return app


async def create(tx: Transaction, fields: AppCreate) -> tuple[str, str | None]:
    """The app's id, and its secret."""
    uris, scopes = fields.get("redirect_uris", []), tokens.with_implied(fields.get("scopes", _DEFAULT_SCOPES))
    _check_redirects(uris)
    secret = None if fields.get("public") else new_token(_SECRET_PREFIX)
    name = fields["name"].strip()
    app_id = await sql.create(tx, name=name, secret_hash=secret and digest(secret), redirect_uris=uris, scopes=scopes)
    tx.emit("app.created", app_id, name=name, scopes=scopes)
    return app_id, secret


async def update(tx: Transaction, app: Row, fields: AppPatch) -> None:
    """Taking a scope away ends the app's tokens."""
    _check_redirects(fields.get("redirect_uris", []))
    scopes = tokens.with_implied(fields.get("scopes", app["scopes"]))
    name = fields.get("name", app["name"]).strip()
    await sql.update(tx, id=app["id"], name=name, redirect_uris=fields.get("redirect_uris"), scopes=scopes)
    tx.emit("app.updated", app["id"], fields=sorted(fields))
    if set(scopes) < set(app["scopes"]):
        await _end_grants(tx, app["id"])


async def replace_secret(tx: Transaction, app: Row) -> str:
    """The old secret and all tokens end. Whoever holds the new one answers for the app."""
    if app["secret_hash"] is None:
        raise Conflict("public_app", f"{app['name']} is a public app, which has no secret.")
    secret = new_token(_SECRET_PREFIX)
    await sql.replace_secret(tx, id=app["id"], secret_hash=digest(secret))
    tx.emit("app.secret_replaced", app["id"])
    await _end_grants(tx, app["id"])
    return secret


async def delete(tx: Transaction, app: Row) -> None:
    """What it wrote keeps its name."""
    await sql.deactivate(tx, id=app["id"])
    tx.emit("app.deleted", app["id"], name=app["name"])
    await _end_grants(tx, app["id"])


async def authorizations(caller: Caller, window: Window) -> str:
    return window.page(await sql.authorizations(caller, **window.arguments))


async def withdraw_authorization(tx: Transaction, app: Row) -> None:
    tx.emit("app.unauthorized", app["id"])
    await _end_grants(tx, app["id"], tx.member_id)


async def _end_grants(tx: Transaction, app_id: str, member_id: str | None = None) -> None:
    await sql.end_grants(tx, id=app_id, only_member_id=member_id)
    tx.after_commit(subjects.REVOKED, app_id.encode())

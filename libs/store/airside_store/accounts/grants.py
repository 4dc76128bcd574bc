"""The OAuth 2 grants (RFC 6749): a code with PKCE (RFC 7636), refresh, and client credentials.

A problem's code here is the RFC's name for the error.
"""

import base64
import hashlib
import hmac
from collections.abc import Mapping, Sequence
from datetime import datetime
from urllib.parse import urlsplit

from airside_protocol import subjects
from airside_protocol.digests import digest
from airside_protocol.problems import Forbidden, Problem, Unauthenticated
from airside_protocol.resources.apps import AppTokens
from airside_store import queries
from airside_store.accounts import apps, tokens, users
from airside_store.accounts.bearers import APP_TOKEN_PREFIX
from airside_store.database import Database, Row, Transaction
from airside_store.paging import as_id
from airside_store.vault import new_token

sql = queries.load(__file__)

_SECONDS = {"code": 10 * 60, "access": 60 * 60, "refresh": 90 * tokens.DAY}


def refusal(code: str, detail: str) -> Problem:
    return Problem(code, detail, 400)


def scopes_within(asked: str | None, allowed: Sequence[str]) -> Sequence[str]:
    names = set((asked or "").replace(",", " ").split()) or set(allowed)
    if not names <= set(allowed):
        raise refusal("invalid_scope", f"The scopes that may be asked for are: {' '.join(allowed)}.")
    return tokens.with_implied(scope for scope in tokens.SCOPES if scope in names)


def _is_registered(uri: str, registered: str) -> bool:
    """Exactly, but that a program on loopback may choose its port (RFC 8252)."""
    ours = urlsplit(registered)
    if ours.hostname not in apps.LOOPBACK:
        return uri == registered
    try:
        theirs = urlsplit(uri)
        host = theirs.netloc.removesuffix(f":{theirs.port}")
    except ValueError:
        return False
    same_host = host == ours.netloc.removesuffix(f":{ours.port}")
    return same_host and uri == ours._replace(netloc=theirs.netloc).geturl()


async def asking_app(db: Database, user_id: str, client_id: str, redirect_uri: str) -> Row:
    """The app that asks this user for consent, with their `member_id` in its workspace."""
    app: Row | None = await sql.asking_app(db, id=as_id(client_id), user_id=user_id)
    if app is None:
        raise refusal("invalid_client", "No app has this client_id.")
    if app["member_id"] is None:
        raise Forbidden("access_denied", "This app belongs to a workspace that you are not a member of.")
    if not any(_is_registered(redirect_uri, registered) for registered in app["redirect_uris"]):
        raise refusal("invalid_request", "The redirect_uri is not one that this app has registered.")
    return app


async def _issue(tx: Transaction, grant_id: str, kind: str, scopes: Sequence[str]) -> str:
    token = new_token(APP_TOKEN_PREFIX if kind == "access" else f"air_{kind}_")
    await sql.issue(tx, hash=digest(token), grant_id=grant_id, kind=kind, scopes=scopes, seconds=_SECONDS[kind])
    return token


async def consent(
    db: Database, app: Row, scopes: Sequence[str], redirect_uri: str, challenge: str, ceiling: datetime | None
) -> str:
    """The code."""
    async with db.system(app["workspace_id"]).write() as tx:
        grant_id = await sql.grant(
            tx, app_id=app["id"], member_id=app["member_id"], scopes=scopes, redirect_uri=redirect_uri,
            code_challenge=challenge, ceiling=ceiling,
        )  # fmt: skip
        tx.acting_as(app["member_id"], "member").emit("app.authorized", app["id"], scopes=scopes)
        return await _issue(tx, grant_id, "code", scopes)


async def _client(tx: Transaction, form: Mapping[str, str]) -> Row:
    app: Row | None = await sql.client(tx, id=as_id(form.get("client_id", "")))
    given = digest(form.get("client_secret", ""))
    if app is None or not hmac.compare_digest(app["secret_hash"] or given, given):
        raise Unauthenticated("invalid_client", "The client_id or the client_secret is wrong.")
    return app


async def _tokens(tx: Transaction, grant_id: str, scopes: Sequence[str]) -> AppTokens:
    token = await _issue(tx, grant_id, "access", scopes)
    return {"access_token": token, "token_type": "Bearer", "expires_in": _SECONDS["access"], "scope": " ".join(scopes)}


async def _by_credentials(tx: Transaction, app: Row, form: Mapping[str, str]) -> AppTokens:
    if app["secret_hash"] is None:
        raise refusal("unauthorized_client", "A public app has no credentials; use the authorization_code grant.")
    if not app["owner_is_active"]:
        raise refusal("unauthorized_client", "The member who registered this app has left; replace its secret.")
    scopes = scopes_within(form.get("scope"), app["scopes"])
    grant_id = await sql.grant(
        tx, app_id=app["id"], member_id=app["owner_id"], scopes=scopes, redirect_uri=None, code_challenge=None,
        ceiling=None,
    )  # fmt: skip
    return await _tokens(tx, grant_id, scopes)


def _proves(form: Mapping[str, str], grant: Row) -> bool:
    hashed = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
    challenge = base64.urlsafe_b64encode(hashed).rstrip(b"=").decode()
    return bool(challenge == grant["code_challenge"] and form.get("redirect_uri") == grant["redirect_uri"])


async def _end(tx: Transaction, app: Row, grant_id: str) -> None:
    await sql.end(tx, id=grant_id)
    tx.after_commit(subjects.REVOKED, app["id"].encode())


async def _by_trade(tx: Transaction, app: Row, form: Mapping[str, str], kind: str, token: str) -> AppTokens | None:
    """A code or a refresh token works once. A second use means that it was stolen, and ends the whole grant."""
    grant = await sql.held(tx, hash=digest(token), kind=kind, app_id=app["id"])
    if grant is None or (kind == "code" and not _proves(form, grant)):
        return None
    if not await sql.use(tx, hash=digest(token)):
        await _end(tx, app, grant["id"])
        tx.as_system(app["workspace_id"]).emit("app.token_reused", app["id"])
        return None
    issued = await _tokens(tx, grant["id"], scopes_within(form.get("scope"), grant["scopes"]))
    issued["refresh_token"] = await _issue(tx, grant["id"], "refresh", grant["scopes"])
    return issued


async def exchange(db: Database, form: Mapping[str, str]) -> AppTokens:
    issued: AppTokens | None
    async with users.write(db) as tx:
        app = await _client(tx, form)
        match form.get("grant_type"):
            case "client_credentials":
                issued = await _by_credentials(tx, app, form)
            case "authorization_code":
                issued = await _by_trade(tx, app, form, "code", form.get("code", ""))
            case "refresh_token":
                issued = await _by_trade(tx, app, form, "refresh", form.get("refresh_token", ""))
            case _:
                detail = "The grant_type is authorization_code, refresh_token or client_credentials."
                raise refusal("unsupported_grant_type", detail)
    if issued is None:
        detail = "The code or refresh token is used, expired or revoked, or the code_verifier or redirect_uri differs."
        raise refusal("invalid_grant", detail)
    return issued


async def revoke(db: Database, form: Mapping[str, str]) -> None:
    """Any token of a grant ends all of it. An unknown one is no error (RFC 7009)."""
    async with users.write(db) as tx:
        app = await _client(tx, form)
        if grant := await sql.held(tx, hash=digest(form.get("token", "")), kind=None, app_id=app["id"]):
            await _end(tx, app, grant["id"])

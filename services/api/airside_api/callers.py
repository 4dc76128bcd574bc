"""Who is calling, and whether they may. Each route takes one of the annotated types at the end."""

from functools import partial
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends
from starlette.requests import HTTPConnection

from airside_api import masking
from airside_chassis.service import Service
from airside_protocol.problems import Forbidden, Unauthenticated
from airside_store.accounts import bearers, tokens
from airside_store.database import Caller, Row

COOKIE = "airside"


def service_of(request: HTTPConnection) -> Service:
    service: Service = request.app.state.service
    return service


def _reads_only(request: HTTPConnection) -> bool:
    return request.scope.get("method", "GET") in ("GET", "HEAD")


def require_same_origin(request: HTTPConnection) -> None:
    """A browser attaches the cookie for any page of the same site, another port of this host included."""
    origin = request.headers.get("origin")
    own = (request.headers.get("host"), urlsplit(service_of(request).settings.public_url).netloc)
    if origin and urlsplit(origin).netloc not in own:
        raise Forbidden(
            "cross_origin", "The request came from another site; if that is this one, set AIRSIDE_PUBLIC_URL."
        )


def token_of(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip()
    if COOKIE not in request.cookies:
        raise Unauthenticated("not_signed_in", "Sign in, or send a token as `Authorization: Bearer`.")
    require_same_origin(request)
    return request.cookies[COOKIE]


async def colleague(request: HTTPConnection, slug: str) -> Caller:
    caller = await bearers.caller_of(service_of(request).db, token_of(request), slug)
    if not _reads_only(request) and "write" not in caller.scopes:
        raise Forbidden("missing_scope", "This token can only read; create one with the write scope.")
    if caller.task_id:
        request.scope["mask"] = partial(masking.masked, service_of(request), caller.task_id)
    return caller


async def member(request: HTTPConnection, slug: str) -> Caller:
    caller = await colleague(request, slug)
    if caller.type != "member":
        raise Forbidden("members_only", "Only a member can do this, not an agent or an app.")
    return caller


async def admin(request: HTTPConnection, slug: str) -> Caller:
    caller = await member(request, slug)
    if not caller.is_admin:
        raise Forbidden("admins_only", "Only an owner or an admin can do this, with a token that has the admin scope.")
    return caller


async def bearer(request: HTTPConnection) -> Row:
    return await bearers.user_of(service_of(request).db, token_of(request))


async def require_lasting_token(request: HTTPConnection) -> None:
    tokens.Rights.of(await bearer(request)).require_full()


async def user(request: HTTPConnection) -> Row:
    row = await bearer(request)
    if not _reads_only(request) and "admin" not in row["scopes"]:
        raise Forbidden("missing_scope", "This needs a token with the admin scope.")
    return row


Colleague = Annotated[Caller, Depends(colleague)]
"""A member, an agent at work, or an app."""

Member = Annotated[Caller, Depends(member)]
Admin = Annotated[Caller, Depends(admin)]

User = Annotated[Row, Depends(user)]
"""A person, outside any workspace."""

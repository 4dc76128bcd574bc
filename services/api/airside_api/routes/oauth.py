"""The OAuth 2 endpoints. The web app's page at /oauth/authorize asks for consent through the first two."""

import base64
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, unquote_plus, urlencode

from fastapi import Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from airside_api import entrance
from airside_api.bodies import LimitedRequest
from airside_api.callers import User, service_of
from airside_api.routing import API, make_router
from airside_protocol.problems import Problem
from airside_protocol.resources.accounts import Redirect
from airside_protocol.resources.apps import AppTokens, Consent, Decision
from airside_store.accounts import grants
from airside_store.database import Database

router = make_router("oauth", prefix="")

_OAUTH = f"{API}/oauth"
_FORM = {"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": {"type": "object"}}}}}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"description": "An error as RFC 6749 has it", "content": {"application/json": {"schema": {}}}}
    for status in (400, 401)
}


class Asked(BaseModel):
    client_id: str
    redirect_uri: str
    response_type: Literal["code"]
    code_challenge: str = Field(pattern=r"^[A-Za-z0-9_-]{43}$")
    code_challenge_method: Literal["S256"]
    scope: str | None = None
    state: str | None = None
    actor: Literal["app"] = "app"


@router.get(f"{_OAUTH}/consent", response_model=Consent)
async def show_consent(request: Request, user: User, asked: Annotated[Asked, Query()]) -> Response:
    app = await grants.asking_app(service_of(request).db, user["user_id"], asked.client_id, asked.redirect_uri)
    scopes = grants.scopes_within(asked.scope, app["scopes"])
    where = {"workspace": app["workspace"], "slug": app["slug"], "redirect_uri": asked.redirect_uri}
    return JSONResponse({"app": app["name"], "scopes": scopes, **where})


@router.post(f"{_OAUTH}/consent", response_model=Redirect)
async def give_consent(request: Request, user: User, asked: Annotated[Asked, Query()], body: Decision) -> Response:
    """Where to send the browser, with a code or a refusal for the app."""
    db, uri = service_of(request).db, asked.redirect_uri
    app = await grants.asking_app(db, user["user_id"], asked.client_id, uri)
    answer = {"error": "access_denied"}
    if body["allow"]:
        scopes = grants.scopes_within(asked.scope, app["scopes"])
        answer = {"code": await grants.consent(db, app, scopes, uri, asked.code_challenge, user["ceiling"])}
    if asked.state is not None:
        answer["state"] = asked.state
    return JSONResponse({"url": f"{uri}{'&' if '?' in uri else '?'}{urlencode(answer)}"})


async def _form(request: Request) -> dict[str, str]:
    """With the client's credentials, which may have come by HTTP Basic."""
    form = dict(parse_qsl((await (await LimitedRequest.read(request)).body()).decode(errors="replace")))
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            client_id, _, secret = base64.b64decode(credentials).decode().partition(":")
            form |= {"client_id": unquote_plus(client_id), "client_secret": unquote_plus(secret)}
    return form


async def _answer(request: Request, act: Callable[[Database, Mapping[str, str]], Awaitable[Any]]) -> Response:
    """Errors take the shape that OAuth clients read, rather than that of a problem."""
    headers = {"Cache-Control": "no-store"}
    try:
        return JSONResponse(await act(service_of(request).db, await _form(request)) or {}, headers=headers)
    except Problem as problem:
        if problem.status == 401:
            headers["WWW-Authenticate"] = 'Basic realm="Airside"'
        return JSONResponse({"error": problem.code, "error_description": problem.detail}, problem.status, headers)


@router.post(f"{_OAUTH}/token", response_model=AppTokens, openapi_extra=_FORM, responses=_REFUSALS)
async def issue_app_tokens(request: Request) -> Response:
    return await _answer(request, grants.exchange)


@router.post(f"{_OAUTH}/revoke", openapi_extra=_FORM, responses=_REFUSALS)
async def revoke_app_token(request: Request) -> Response:
    return await _answer(request, grants.revoke)


@router.get("/.well-known/oauth-authorization-server")
async def describe_oauth(request: Request) -> dict[str, Any]:
    """RFC 8414."""
    return {
        "issuer": entrance.page_url(request, ""),
        "authorization_endpoint": entrance.page_url(request, "/oauth/authorize"),
        "token_endpoint": entrance.page_url(request, f"{_OAUTH}/token"),
        "revocation_endpoint": entrance.page_url(request, f"{_OAUTH}/revoke"),
        "scopes_supported": ["read", "write"],
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token", "client_credentials"],
        "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post", "none"],
        "code_challenge_methods_supported": ["S256"],
    }

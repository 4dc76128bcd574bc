"""What every way of signing in ends with: a cookie for a browser, or a token for a program."""

from typing import Literal

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from airside_api import callers
from airside_api.routing import API
from airside_protocol.resources.accounts import Link
from airside_store.accounts import tokens, users
from airside_store.database import Row, Transaction

_BROWSER_SECONDS = 30 * tokens.DAY

Method = Literal["link", "password", "invitation", "reset", "oidc"]


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def page_url(request: Request, path: str) -> str:
    return callers.service_of(request).settings.public_url + path


def link_to(request: Request, path: str, secret: str, row: Row) -> Link:
    """The secret is in the fragment, which a browser sends to no server and no log."""
    return {"url": page_url(request, f"{path}#{secret}"), "expires_at": row["expires_at"].isoformat()}


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    origin = request.headers.get("origin") or page_url(request, "")
    secure = request.url.scheme == "https" or origin.startswith("https:")
    response.set_cookie(name, value, seconds, path=API, httponly=True, secure=secure)


async def admit_browser(
    request: Request, response: Response, tx: Transaction, rights: tokens.Rights, method: Method
) -> None:
    browser = request.headers.get("user-agent", "")[:200]
    token, _ = await tokens.issue(tx, rights, "browser", browser, _BROWSER_SECONDS)
    await users.record(tx, rights.user_id, "sign_in.succeeded", method=method, address=address_of(request))
    set_cookie(request, response, callers.COOKIE, token, _BROWSER_SECONDS)


async def admit(
    request: Request, tx: Transaction, rights: tokens.Rights, method: Method, token_name: str | None
) -> Response:
    """Answers with `SignedIn`."""
    slugs = [member["slug"] for member in await users.memberships(tx, rights.user_id)]
    answer = {"token": None, "workspace": slugs[0] if slugs else None}
    if token_name is None:
        callers.require_same_origin(request)
        response = JSONResponse(answer)
        await admit_browser(request, response, tx, rights, method)
        return response
    token, row = await tokens.issue(tx, rights, "personal", token_name)
    await users.record(tx, rights.user_id, "sign_in.succeeded", method=method, address=address_of(request))
    await users.record(tx, rights.user_id, "token.created", row["id"], name=token_name, scopes=rights.scopes)
    return JSONResponse(answer | {"token": token})

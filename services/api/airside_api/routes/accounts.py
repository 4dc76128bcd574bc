"""Workspaces, and signing in by link."""

from fastapi import Request, Response

from airside_api import callers
from airside_api.callers import User
from airside_api.routing import API, make_router, no_content, reply
from airside_protocol.resources.workspaces import SignIn, SignInLink, Workspace, WorkspaceCreate
from airside_store.accounts import tokens, workspaces

router = make_router("accounts", prefix=API)

_LINK_SECONDS = 15 * 60
_BROWSER_SECONDS = 30 * 24 * 60 * 60


@router.post("/workspaces", status_code=201, response_model=Workspace)
async def create_workspace(request: Request, user: User, body: WorkspaceCreate) -> Response:
    return reply(await workspaces.create(callers.service_of(request).db, user["user_id"], body), 201)


@router.post("/sign-in-links", status_code=201)
async def create_sign_in_link(request: Request, user: User) -> SignInLink:
    """A link that signs one browser in as the caller."""
    service = callers.service_of(request)
    token, row = await tokens.issue(service.db, user["user_id"], "link", seconds=_LINK_SECONDS)
    return {"url": f"{service.settings.public_url}/sign-in#{token}", "expires_at": row["expires_at"].isoformat()}


@router.post("/sign-in", status_code=204)
async def sign_in(request: Request, body: SignIn) -> Response:
    db = callers.service_of(request).db
    token, _ = await tokens.issue(db, await tokens.redeem_link(db, body["link"]), "browser", seconds=_BROWSER_SECONDS)
    response = no_content()
    secure = request.url.scheme == "https"
    response.set_cookie(callers.COOKIE, token, _BROWSER_SECONDS, path=API, httponly=True, secure=secure)
    return response

"""Signing in by link, password or invitation, and signing out."""

import contextlib

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from airside_api import callers, entrance, guessing
from airside_api.callers import User, service_of
from airside_api.routing import API, make_router, no_content, reply
from airside_protocol.problems import NotFound, Problem, Unauthenticated
from airside_protocol.resources.accounts import Acceptance, InvitationSecret, Link, PasswordReset, SignedIn, SignIn
from airside_protocol.resources.workspaces import InvitationPreview
from airside_store.accounts import invitations, passwords, tokens, users
from airside_store.accounts.tokens import Rights

router = make_router("sign-in", prefix=API)

_LINK_SECONDS = 15 * 60


@router.post("/sign-in-links", status_code=201, response_model=Link)
async def create_sign_in_link(request: Request, user: User) -> Response:
    """A link that signs one browser in as the caller, with no more rights than the caller's token has."""
    secret, row = await tokens.issue(service_of(request).db, Rights.of(user), "link", seconds=_LINK_SECONDS)
    return JSONResponse(entrance.link_to(request, "/sign-in", secret, row), 201)


async def _user_by_password(request: Request, email: str, password: str) -> str:
    user = await users.by_email(service_of(request).db, email)
    user_id, known = user or (None, None)
    if not await guessing.is_right(request, password, user_id or email.strip().lower(), user_id, known):
        raise Unauthenticated("wrong_password", "The email or the password is wrong.")
    return str(user_id)


@router.post("/sign-in", response_model=SignedIn)
async def sign_in(request: Request, body: SignIn) -> Response:
    db, token_name = service_of(request).db, body.get("token_name")
    match body:
        case {"link": str(link)}:
            async with users.write(db) as tx:
                rights = Rights.of(await tokens.redeem(tx, link, "link"))
                return await entrance.admit(request, tx, rights, "link", token_name)
        case {"email": str(email), "password": str(password)}:
            rights = Rights(await _user_by_password(request, email, password))
            async with users.write(db) as tx:
                return await entrance.admit(request, tx, rights, "password", token_name)
    raise Problem("invalid", "Give a link, or an email and a password.")


@router.post("/sign-out", status_code=204)
async def sign_out(request: Request) -> Response:
    """Revokes the token or the cookie that the request came with, if it still works."""
    with contextlib.suppress(Unauthenticated, NotFound):
        user = await callers.bearer(request)
        async with users.write(service_of(request).db) as tx:
            await tokens.revoke(tx, user["user_id"], user["token_id"])
    response = no_content()
    response.delete_cookie(callers.COOKIE, path=API)
    return response


@router.post("/password-resets", response_model=SignedIn)
async def reset_password(request: Request, body: PasswordReset) -> Response:
    """Sets a new password with a reset link, and ends all of that person's tokens and machines."""
    await tokens.require_link(service_of(request).db, body["link"], "reset")
    password_hash = await passwords.hashed(body["password"])
    async with users.write(service_of(request).db) as tx:
        user_id = await passwords.reset(tx, body["link"], body.get("email"), password_hash)
        return await entrance.admit(request, tx, Rights(user_id), "reset", body.get("token_name"))


@router.post("/invitations/preview", response_model=InvitationPreview)
async def preview_invitation(request: Request, body: InvitationSecret) -> Response:
    return reply(await invitations.preview(service_of(request).db, body["invitation"]))


@router.post("/invitations/accept", response_model=SignedIn)
async def accept_invitation(request: Request, body: Acceptance) -> Response:
    db, secret = service_of(request).db, body["invitation"]
    await invitations.preview(db, secret)  # so that a stranger cannot have passwords hashed, or try emails
    if "name" not in body:
        user = await callers.user(request)
        async with users.write(db) as tx:
            return JSONResponse({"token": None, "workspace": await invitations.accept(tx, secret, user["user_id"])})
    password_hash = await passwords.hashed(body["password"]) if "password" in body else None
    async with users.write(db) as tx:
        user_id = await users.create(tx, body["name"], body.get("email"), password_hash)
        await invitations.accept(tx, secret, user_id)
        return await entrance.admit(request, tx, Rights(user_id), "invitation", body.get("token_name"))

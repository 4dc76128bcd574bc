"""A person's own account and tokens, and new workspaces."""

from typing import Literal

from fastapi import FastAPI, Request, Response

from airside_api import guessing
from airside_api.callers import User, service_of
from airside_api.routing import API, Paging, make_router, no_content, reply, with_fields
from airside_chassis import settings
from airside_chassis.service import Service
from airside_protocol.problems import Forbidden
from airside_protocol.resources.accounts import Me, MePatch, NewToken, Token, TokenCreate
from airside_protocol.resources.base import Page
from airside_protocol.resources.workspaces import Workspace, WorkspaceCreate
from airside_store.accounts import passwords, tokens, users, workspaces
from airside_store.database import Row

router = make_router("accounts", prefix=API)


class AccountSettings(settings.Environment):
    workspace_creators: Literal["owners", "everyone"] = "owners"
    """`owners` are those of the first workspace."""


async def start(service: Service, app: FastAPI) -> None:
    app.state.account_settings = settings.read(AccountSettings)


async def _can_create_workspaces(request: Request, user: Row) -> bool:
    db = service_of(request).db
    if request.app.state.account_settings.workspace_creators == "everyone":
        return bool(await users.memberships(db, user["user_id"]))
    return await workspaces.owns_first(db, user["user_id"])


@router.post("/workspaces", status_code=201, response_model=Workspace)
async def create_workspace(request: Request, user: User, body: WorkspaceCreate) -> Response:
    if not await _can_create_workspaces(request, user):
        raise Forbidden("owners_only", "On this server only the owners of the first workspace can create another.")
    async with users.write(service_of(request).db) as tx:
        return reply(await workspaces.create(tx, user["user_id"], body), 201)


@router.get("/me", response_model=Me)
async def show_me(request: Request, user: User) -> Response:
    return reply(await users.show(service_of(request).db, user, await _can_create_workspaces(request, user)))


async def _require_proof(request: Request, user: Row, password: str | None) -> None:
    user_id = user["user_id"]
    known = await passwords.hash_of(service_of(request).db, user_id)
    if known is None:
        tokens.Rights.of(user).require_full()
    elif password is None or not await guessing.is_right(request, password, user_id, user_id, known):
        raise Forbidden("wrong_password", "Your current password is missing or wrong.")


@router.patch("/me", response_model=Me)
async def edit_me(request: Request, user: User, body: MePatch) -> Response:
    if "email" in body or "password" in body:
        await _require_proof(request, user, body.get("current_password"))
    password_hash = await passwords.hashed(body["password"]) if "password" in body else None
    async with users.write(service_of(request).db) as tx:
        if "name" in body:
            await users.rename(tx, user["user_id"], body["name"])
        await passwords.change(tx, user, body.get("email"), password_hash)
    return await show_me(request, user)


@router.get("/tokens", response_model=Page[Token])
async def list_tokens(request: Request, user: User, window: Paging) -> Response:
    """Your personal tokens, and the browsers that are signed in as you."""
    return reply(await tokens.page(service_of(request).db, user, window))


@router.post("/tokens", status_code=201, response_model=NewToken)
async def create_token(request: Request, user: User, body: TokenCreate) -> Response:
    """The token is shown only here. It ends no later than the one that made it."""
    async with users.write(service_of(request).db) as tx:
        resource, token = await tokens.create(tx, user, body)
    return reply(with_fields(resource, token=token), 201)


@router.delete("/tokens/{name}", status_code=204)
async def revoke_token(request: Request, user: User, name: str) -> Response:
    async with users.write(service_of(request).db) as tx:
        await tokens.revoke(tx, user["user_id"], name)
    return no_content()

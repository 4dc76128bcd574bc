"""OAuth apps, and which of them a member has authorised."""

from fastapi import Request, Response

from airside_api import callers
from airside_api.callers import Admin, Member
from airside_api.routing import Paging, make_router, no_content, reply, with_fields
from airside_protocol.resources.apps import App, AppCreate, AppPatch, Authorization, NewApp
from airside_protocol.resources.base import Page
from airside_store.accounts import apps

router = make_router("apps")


@router.get("/apps", response_model=Page[App])
async def list_apps(caller: Member, window: Paging) -> Response:
    return reply(await apps.page(caller, window))


@router.post("/apps", status_code=201, response_model=NewApp)
async def create_app(request: Request, caller: Admin, body: AppCreate) -> Response:
    """The secret is shown only here."""
    await callers.require_lasting_token(request)
    async with caller.write() as tx:
        app_id, secret = await apps.create(tx, body)
        return reply(with_fields((await apps.find(tx, app_id))["resource"], client_secret=secret), 201)


@router.get("/apps/{name}", response_model=App)
async def show_app(caller: Member, name: str) -> Response:
    return reply((await apps.find(caller, name))["resource"])


@router.patch("/apps/{name}", response_model=App)
async def edit_app(caller: Admin, name: str, body: AppPatch) -> Response:
    async with caller.write() as tx:
        app = await apps.find(tx, name)
        await apps.update(tx, app, body)
        return reply((await apps.find(tx, app["id"]))["resource"])


@router.post("/apps/{name}/secret", response_model=NewApp)
async def replace_app_secret(request: Request, caller: Admin, name: str) -> Response:
    """Ends the old secret and all of the app's tokens, and makes the caller its owner."""
    await callers.require_lasting_token(request)
    async with caller.write() as tx:
        secret = await apps.replace_secret(tx, await apps.find(tx, name))
        return reply(with_fields((await apps.find(tx, name))["resource"], client_secret=secret))


@router.delete("/apps/{name}", status_code=204)
async def delete_app(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        await apps.delete(tx, await apps.find(tx, name))
    return no_content()


@router.get("/authorizations", response_model=Page[Authorization])
async def list_authorizations(caller: Member, window: Paging) -> Response:
    """The apps that you have let act for you."""
    return reply(await apps.authorizations(caller, window))


@router.delete("/authorizations/{name}", status_code=204)
async def withdraw_authorization(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await apps.withdraw_authorization(tx, await apps.find(tx, name))
    return no_content()

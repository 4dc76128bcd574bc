"""A workspace's settings, members, invitations and audit log."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import JSONResponse

from airside_api import callers, entrance
from airside_api.callers import Admin, Colleague
from airside_api.routing import Paging, make_router, no_content, reply, with_fields
from airside_protocol.resources.accounts import Link
from airside_protocol.resources.base import Page
from airside_protocol.resources.workspaces import (
    AuditEntry,
    Invitation,
    InvitationCreate,
    Member,
    MemberPatch,
    NewInvitation,
    Workspace,
    WorkspacePatch,
)
from airside_store import actors
from airside_store.accounts import audit, invitations, members, passwords, workspaces

router = make_router("members")


@router.get("", response_model=Workspace)
async def show_workspace(caller: Colleague) -> Response:
    return reply(await workspaces.show(caller))


@router.patch("", response_model=Workspace)
async def edit_workspace(caller: Admin, body: WorkspacePatch) -> Response:
    async with caller.write() as tx:
        await workspaces.update(tx, body)
        return reply(await workspaces.show(tx))


@router.get("/members", response_model=Page[Member])
async def list_members(caller: Colleague, window: Paging) -> Response:
    return reply(await members.page(caller, window))


@router.get("/members/{name}", response_model=Member)
async def show_member(caller: Colleague, name: str) -> Response:
    return reply((await members.find(caller, name))["resource"])


@router.patch("/members/{name}", response_model=Member)
async def edit_member(caller: Admin, name: str, body: MemberPatch) -> Response:
    async with caller.write() as tx:
        return reply(await members.set_role(tx, name, body["role"]))


@router.delete("/members/{name}", status_code=204)
async def remove_member(caller: callers.Member, name: str) -> Response:
    """An admin removes anyone but an owner. Any member leaves by removing `me`."""
    async with caller.write() as tx:
        await members.remove(tx, name)
    return no_content()


@router.post("/members/{name}/reset-links", status_code=201, response_model=Link)
async def create_reset_link(request: Request, caller: Admin, name: str) -> Response:
    """A link with which the member sets a new password."""
    await callers.require_lasting_token(request)
    async with caller.write() as tx:
        secret, row = await passwords.make_reset_link(tx, await members.find(tx, name))
    return JSONResponse(entrance.link_to(request, "/reset-password", secret, row), 201)


@router.get("/invitations", response_model=Page[Invitation])
async def list_invitations(caller: Admin, window: Paging) -> Response:
    return reply(await invitations.page(caller, window))


@router.post("/invitations", status_code=201, response_model=NewInvitation)
async def create_invitation(request: Request, caller: Admin, body: InvitationCreate) -> Response:
    """The link is shown only here, and lets one person in."""
    async with caller.write() as tx:
        resource, secret = await invitations.create(tx, body)
    return reply(with_fields(resource, url=entrance.page_url(request, f"/invite#{secret}")), 201)


@router.delete("/invitations/{id}", status_code=204)
async def revoke_invitation(caller: Admin, id: str) -> Response:
    async with caller.write() as tx:
        await invitations.revoke(tx, id)
    return no_content()


@router.get("/audit", response_model=Page[AuditEntry])
async def list_audit_entries(
    caller: Admin,
    window: Paging,
    type: Annotated[str, Query(max_length=100, description="A type, or its start, such as `token`.")] = "",
    actor: str | None = None,
) -> Response:
    """Newest first."""
    actor_id = (await actors.find(caller, actor, ("app", "agent", "member")))["id"] if actor else None
    return reply(await audit.page(caller, window, type, actor_id))

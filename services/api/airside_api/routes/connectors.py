"""Connectors to outside services, their logs, and pull requests."""

import contextlib
import time
from typing import Annotated

from fastapi import Path, Request, Response
from fastapi.responses import RedirectResponse

from airside_api.callers import Admin, Colleague, Member, service_of
from airside_api.entrance import page_url
from airside_api.routing import API, Paging, make_router, no_content, reply
from airside_chassis.connector_calls import ask
from airside_protocol.problems import Problem
from airside_protocol.resources.base import Page
from airside_protocol.resources.connectors import (
    Connector,
    ConnectorAuthorization,
    ConnectorCreate,
    ConnectorKind,
    ConnectorPatch,
    ConnectorTest,
    IdentityCode,
    LoggedTrigger,
    Outcome,
    Outside,
    PullRequestCreate,
)
from airside_store import actors
from airside_store.connectors import catalog, identities, mandates, pull_requests, triggers
from airside_store.database import Caller
from airside_store.issues import records as issues
from airside_store.repos import catalog as repos
from airside_store.sessions import records as sessions

router = make_router("connectors", API)

_CONNECTORS = "/workspaces/{slug}/connectors"
_ONE = _CONNECTORS + "/{name}"
_AUTHORIZE_SECONDS = 900


async def _show(request: Request, caller: Caller, name: str, status: int = 200) -> Response:
    return reply(catalog.with_address((await catalog.find(caller, name))["resource"], page_url(request, "")), status)


@router.get("/workspaces/{slug}/connector-kinds")
async def list_connector_kinds(request: Request, _: Member) -> Page[ConnectorKind]:
    return {"items": await ask(service_of(request), "kinds"), "next_cursor": None}


@router.get(_CONNECTORS, response_model=Page[Connector])
async def list_connectors(request: Request, caller: Member, window: Paging) -> Response:
    return reply(catalog.with_address(await catalog.page(caller, window), page_url(request, "")))


@router.post(_CONNECTORS, status_code=201, response_model=Connector)
async def add_connector(request: Request, caller: Admin, body: ConnectorCreate) -> Response:
    checked = await ask(service_of(request), "check", kind=body["kind"], settings=body["settings"], before=None)
    async with caller.write() as tx:
        return await _show(request, tx, await catalog.create(tx, body, checked), 201)


@router.get(_ONE, response_model=Connector)
async def show_connector(request: Request, caller: Member, name: str) -> Response:
    return await _show(request, caller, name)


@router.patch(_ONE, response_model=Connector)
async def edit_connector(request: Request, caller: Admin, name: str, body: ConnectorPatch) -> Response:
    """The caller becomes its sponsor."""
    connector = await catalog.find(caller, name)
    settings = {"settings": body.get("settings", {}), "before": caller.db.vault.open(connector["sealed_settings"])}
    checked = await ask(service_of(request), "check", kind=connector["kind"], **settings)
    async with caller.write() as tx:
        await catalog.update(tx, connector["id"], body, checked)
        return await _show(request, tx, connector["id"])


@router.delete(_ONE, status_code=204)
async def remove_connector(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        await catalog.remove(tx, await catalog.find(tx, name))
    return no_content()


@router.post(_ONE + "/test")
async def test_connector(request: Request, caller: Admin, name: str) -> ConnectorTest:
    result: ConnectorTest = await ask(service_of(request), "test", id=(await catalog.find(caller, name))["id"])
    return result


def _callback(request: Request) -> str:
    return page_url(request, f"{API}/connectors/callback")


@router.post(_ONE + "/authorize")
async def authorize_connector(request: Request, caller: Admin, slug: str, name: str) -> ConnectorAuthorization:
    """Where to grant a connector its access by OAuth."""
    connector_id = (await catalog.find(caller, name))["id"]
    state = caller.db.vault.seal({"authorizes": connector_id, "slug": slug, "at": time.time()}).decode()
    arguments = {"id": connector_id, "redirect_uri": _callback(request), "state": state}
    return {"url": await ask(service_of(request), "authorize_url", **arguments)}


@router.get("/connectors/callback", status_code=303)
async def finish_connector_authorization(request: Request, code: str = "", state: str = "") -> RedirectResponse:
    service, grant = service_of(request), {}
    with contextlib.suppress(Problem):
        grant = service.db.vault.open(state.encode())
    if not code or "authorizes" not in grant or time.time() - grant["at"] > _AUTHORIZE_SECONDS:
        raise Problem("invalid", "The authorization was declined or has expired; start it again.")
    await ask(service, "authorized", id=grant["authorizes"], code=code, redirect_uri=_callback(request))
    await catalog.restart(service.db, grant["authorizes"])
    return RedirectResponse(f"/{grant['slug']}/settings/connectors", 303)


@router.get(_ONE + "/triggers", response_model=Page[LoggedTrigger])
async def list_triggers(caller: Admin, name: str, window: Paging, outcome: Outcome | None = None) -> Response:
    """Newest first, each with why it did or did not start work."""
    return reply(await triggers.page(caller, (await catalog.find(caller, name))["id"], window, outcome))


@router.post(_ONE + "/triggers/{seq}/retry", status_code=202, response_model=LoggedTrigger)
async def retry_trigger(caller: Admin, name: str, seq: Annotated[int, Path(ge=1, lt=2**63)]) -> Response:
    async with caller.write() as tx:
        return reply(await triggers.retry(tx, (await catalog.find(tx, name))["id"], seq), 202)


@router.post(_ONE + "/identities")
async def start_linking_identity(caller: Member, name: str) -> IdentityCode:
    async with caller.write() as tx:
        return {"message": await identities.new_code(tx, (await catalog.find(tx, name))["id"])}


@router.delete(_ONE + "/identities/{member}", status_code=204)
async def unlink_identity(caller: Member, name: str, member: str) -> Response:
    async with caller.write() as tx:
        connector = await catalog.find(tx, name)
        await identities.unlink(tx, connector, (await actors.find(tx, member, ("member",)))["id"])
    return no_content()


@router.get("/workspaces/{slug}/issues/{key}/outside", response_model=Outside)
async def show_outside(caller: Colleague, key: str) -> Response:
    """The issue's mandate and pull requests."""
    return reply(await mandates.show(caller, (await issues.find(caller, key))["id"]))


@router.post("/workspaces/{slug}/sessions/{id}/pull-request", status_code=202, response_model=Outside)
async def open_pull_request(caller: Member, id: str, body: PullRequestCreate) -> Response:
    """A comment on the issue says when it is open, or why it is not."""
    async with caller.write() as tx:
        session = await sessions.lock(tx, await sessions.find(tx, id))
        await pull_requests.request(tx, session, (await repos.find(tx, body["repo"]))["id"] if "repo" in body else None)
        return reply(await mandates.show(tx, session["issue_id"]), 202)

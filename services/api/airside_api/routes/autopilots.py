"""Autopilots, their runs and their webhooks."""

from datetime import datetime
from typing import Annotated

import orjson
from fastapi import Query, Request, Response
from fastapi.routing import APIRoute

from airside_api import bodies
from airside_api.callers import Colleague, Member, service_of
from airside_api.routing import API, Paging, make_router, no_content, reply
from airside_protocol import limits
from airside_protocol.resources.autopilots import (
    Autopilot,
    AutopilotCreate,
    AutopilotPatch,
    AutopilotRun,
    AutopilotWebhook,
)
from airside_protocol.resources.base import Page, Time
from airside_store.autopilots import catalog, firing

router = make_router("autopilots")


@router.get("/autopilots", response_model=Page[Autopilot])
async def list_autopilots(caller: Colleague, window: Paging) -> Response:
    return reply(await catalog.page(caller, window))


@router.post("/autopilots", status_code=201, response_model=Autopilot)
async def create_autopilot(caller: Member, body: AutopilotCreate) -> Response:
    async with caller.write() as tx:
        return reply((await catalog.find(tx, await catalog.create(tx, body)))["resource"], 201)


@router.get("/autopilots/{name}", response_model=Autopilot)
async def show_autopilot(caller: Colleague, name: str) -> Response:
    return reply((await catalog.find(caller, name))["resource"])


@router.patch("/autopilots/{name}", response_model=Autopilot)
async def edit_autopilot(caller: Member, name: str, body: AutopilotPatch) -> Response:
    """Any change but pausing it makes the caller its owner."""
    async with caller.write() as tx:
        autopilot = await catalog.find(tx, name)
        await catalog.update(tx, autopilot, body)
        return reply((await catalog.find(tx, autopilot["id"]))["resource"])


@router.delete("/autopilots/{name}", status_code=204)
async def delete_autopilot(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await catalog.delete(tx, await catalog.find(tx, name))
    return no_content()


@router.get("/autopilots/{name}/next", response_model=Page[Time])
async def list_next_slots(
    caller: Colleague,
    name: str,
    after: datetime | None = None,
    count: Annotated[int, Query(ge=1, le=1000)] = 5,
) -> Response:
    """In the autopilot's time zone, as is an `after` with no offset."""
    slots = catalog.next_slots(await catalog.find(caller, name), after, count)
    return reply(orjson.dumps({"items": slots, "next_cursor": None}).decode())


@router.get("/autopilots/{name}/runs", response_model=Page[AutopilotRun])
async def list_runs(caller: Colleague, name: str, window: Paging) -> Response:
    """Newest first."""
    return reply(await catalog.runs(caller, await catalog.find(caller, name), window))


@router.post("/autopilots/{name}/runs", status_code=201, response_model=AutopilotRun)
async def run_autopilot(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        return reply(await firing.by_hand(tx, (await catalog.find(tx, name))["id"]), 201)


@router.post("/autopilots/{name}/webhook", response_model=AutopilotWebhook)
async def open_autopilot_webhook(request: Request, caller: Member, name: str) -> Response:
    """The secret is shown only here, and replaces any earlier one. The caller becomes the autopilot's owner."""
    async with caller.write() as tx:
        autopilot = await catalog.find(tx, name)
        secret = await catalog.open_webhook(tx, autopilot)
    origin = service_of(request).settings.public_url.rstrip("/")
    url = f"{origin}{API}/autopilot-webhooks/{autopilot['id']}"
    return reply(orjson.dumps({"url": url, "secret": secret}).decode())


@router.delete("/autopilots/{name}/webhook", status_code=204)
async def close_autopilot_webhook(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await catalog.close_webhook(tx, await catalog.find(tx, name))
    return no_content()


async def receive_autopilot_webhook(request: Request, id: str) -> Response:
    """Signed as Standard Webhooks describes. The body reaches the agent as quoted material."""
    payload = b"".join([chunk async for chunk in bodies.chunks(request, limits.BODY_BYTES, "A payload")])
    return reply(await firing.by_webhook(service_of(request).db, id, request.headers, payload), 202)


_outside = make_router("autopilots", API)
_outside.add_api_route(
    "/autopilot-webhooks/{id}",
    receive_autopilot_webhook,
    methods=["POST"],
    status_code=202,
    response_model=AutopilotRun,
    route_class_override=APIRoute,  # a sender has no token for an Idempotency-Key to belong to
)
router.routes += _outside.routes

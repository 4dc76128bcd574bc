"""Autopilots, their runs and their webhooks."""

from datetime import datetime
from typing import Annotated

from fastapi import Query, Request, Response

from airside_api.callers import Colleague, Member
from airside_api.entrance import page_url
from airside_api.routing import API, Paging, make_router, no_content, reply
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


@router.get("/autopilots/{name}/next")
async def list_next_slots(
    caller: Colleague,
    name: str,
    after: datetime | None = None,
    count: Annotated[int, Query(ge=1, le=1000)] = 5,
) -> Page[Time]:
    """In the autopilot's time zone, as is an `after` with no offset."""
    return {"items": catalog.next_slots(await catalog.find(caller, name), after, count), "next_cursor": None}


@router.get("/autopilots/{name}/runs", response_model=Page[AutopilotRun])
async def list_runs(caller: Colleague, name: str, window: Paging) -> Response:
    """Newest first."""
    return reply(await catalog.runs(caller, await catalog.find(caller, name), window))


@router.post("/autopilots/{name}/runs", status_code=201, response_model=AutopilotRun)
async def run_autopilot(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        return reply(await firing.by_hand(tx, (await catalog.find(tx, name))["id"]), 201)


@router.post("/autopilots/{name}/webhook")
async def open_autopilot_webhook(request: Request, caller: Member, name: str) -> AutopilotWebhook:
    """The secret is shown only here, and replaces any earlier one. The caller becomes the autopilot's owner."""
    async with caller.write() as tx:
        autopilot = await catalog.find(tx, name)
        secret = await catalog.open_webhook(tx, autopilot)
    return {"url": page_url(request, f"{API}/autopilot-webhooks/{autopilot['id']}"), "secret": secret}


@router.delete("/autopilots/{name}/webhook", status_code=204)
async def close_autopilot_webhook(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await catalog.close_webhook(tx, await catalog.find(tx, name))
    return no_content()

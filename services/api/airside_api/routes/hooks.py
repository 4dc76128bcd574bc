"""Where outside services deliver webhooks: the only paths that a tunnel need expose."""

from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from airside_api import bodies
from airside_api.callers import service_of
from airside_api.routing import API, make_router, reply
from airside_chassis import connector_calls
from airside_protocol import limits
from airside_protocol.resources.autopilots import AutopilotRun
from airside_store.autopilots import firing

router = make_router("hooks", API)
router.route_class = APIRoute  # a sender has no token, and its Idempotency-Key means something else


@router.post("/autopilot-webhooks/{id}", status_code=202, response_model=AutopilotRun)
async def receive_autopilot_webhook(request: Request, id: str) -> Response:
    """Signed as Standard Webhooks describes. The body reaches the agent as quoted material."""
    payload = await bodies.whole(request, limits.BODY_BYTES, "A payload")
    return reply(await firing.by_webhook(service_of(request).db, id, request.headers, payload), 202)


@router.post("/hooks/{id}")
async def receive_webhook(request: Request, id: str) -> dict[str, Any]:
    """Its signature stands in for a token. It is answered once its triggers are stored."""
    body = await bodies.whole(request, limits.REQUEST_BYTES, "A webhook")
    return await connector_calls.ask(service_of(request), "receive", body, id=id, headers=dict(request.headers)) or {}

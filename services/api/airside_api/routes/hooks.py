"""Where outside services deliver webhooks: the one path that a tunnel need expose."""

from typing import Any

from fastapi import APIRouter, Request

from airside_api import bodies
from airside_api.callers import service_of
from airside_api.routing import API
from airside_chassis import connector_calls
from airside_protocol import limits

# Not Airside's own kind of route: GitLab sends an Idempotency-Key that means something else.
router = APIRouter(prefix=API, tags=["connectors"])


@router.post("/hooks/{id}", operation_id="receive_webhook")
async def receive_webhook(request: Request, id: str) -> dict[str, Any]:
    """Its signature stands in for a token. It is answered once its triggers are stored."""
    body = b"".join([chunk async for chunk in bodies.chunks(request, limits.REQUEST_BYTES, "A webhook")])
    return await connector_calls.ask(service_of(request), "receive", body, id=id, headers=dict(request.headers)) or {}

"""Serving HTTP, and the health checks that every service answers."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from airside_protocol import limits

if TYPE_CHECKING:
    from airside_chassis.service import Service


def health_routes(service: "Service") -> list[Route]:
    async def alive(_: Request) -> PlainTextResponse:
        return PlainTextResponse("ok")

    async def ready(_: Request) -> PlainTextResponse:
        return PlainTextResponse("ok") if await service.is_ready() else PlainTextResponse("not ready", 503)

    return [Route("/healthz", alive), Route("/readyz", ready)]


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The service owns the signals."""
        yield


def serve_http(service: "Service", app: ASGIApp) -> None:
    config = uvicorn.Config(
        app,
        host=service.settings.host,
        port=service.settings.port,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a load balancer's, so that it is the one to close
        timeout_graceful_shutdown=10,
        ws="websockets-sansio",
        ws_per_message_deflate=False,  # it would compress each event once per client
        ws_max_size=2 * limits.NATS_MESSAGE_BYTES,
    )
    server = _Server(config)

    async def run() -> None:
        serving = asyncio.create_task(server.serve())
        await service.stopping.wait()
        server.should_exit = True
        await serving

    service.serves_http = True
    service.spawn(run, drains=True)


def serve_health(service: "Service") -> None:
    serve_http(service, Starlette(routes=health_routes(service)))

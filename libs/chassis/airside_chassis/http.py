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

from airside_chassis import tracing
from airside_chassis.beats import on_the_beat
from airside_chassis.heads import BoundedHeads
from airside_chassis.observed import Observed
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
    def __init__(self, config: uvicorn.Config, stopping: asyncio.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    async def main_loop(self) -> None:
        """It renews the `Date` header. uvicorn's own would wake ten times a second, to ask whether to stop."""
        while not self._stopping.is_set():
            await self.on_tick(0)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), on_the_beat(1, 1))

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The service owns the signals."""
        yield


def _listen(service: "Service", app: ASGIApp, port: int) -> None:
    proxies = [str(network) for network in service.settings.trusted_proxies]
    config = uvicorn.Config(
        app,
        host=service.settings.host,
        port=port,
        proxy_headers=bool(proxies),
        forwarded_allow_ips=proxies,
        http=BoundedHeads,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a load balancer's, so that it is the one to close
        timeout_graceful_shutdown=10,
        ws="websockets-sansio",
        ws_ping_interval=None,  # feeds and daemons each have their own
        ws_per_message_deflate=False,  # it would compress each event once per client
        ws_max_size=2 * limits.NATS_MESSAGE_BYTES,
    )
    service.spawn(_Server(config, service.stopping).serve, drains=True)


def serve_http(service: "Service", app: ASGIApp) -> None:
    service.serves_http = True
    observed = service.metrics or tracing.is_on() or service.settings.drain_seconds
    _listen(service, Observed(app, service) if observed else app, service.settings.port)


def serve_health(service: "Service") -> None:
    _listen(service, Starlette(routes=health_routes(service)), service.settings.port)


def serve_metrics(service: "Service") -> None:
    """On a port of its own, so that the one which faces the world never shows them."""
    if service.metrics and service.settings.metrics_port:
        _listen(service, Starlette(routes=[Route("/metrics", service.metrics.scrape)]), service.settings.metrics_port)

"""Measures and traces HTTP requests, and moves clients on before a shutdown.

FastAPI's own telemetry is not used: it records paths and queries, which hold sign-in codes and search words.
Here a request is known by its route's template alone.
"""

import time
from http import HTTPMethod
from typing import TYPE_CHECKING

import structlog
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from airside_chassis import tracing

if TYPE_CHECKING:
    from airside_chassis.service import Service

log = structlog.get_logger()

_PROBES = ("/healthz", "/readyz")


class Allowance:
    """So many a second, with a second's worth in hand. Quiet servers trace everything, and busy ones stay quick."""

    def __init__(self, per_second: float) -> None:
        self._rate, self._most = per_second, max(per_second, 1)
        self._left, self._at = self._most, time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._left, self._at = min(self._most, self._left + (now - self._at) * self._rate), now
        if self._left < 1:
            return False
        self._left -= 1
        return True


def _method(scope: Scope) -> str:
    return scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"


def _route(scope: Scope) -> str:
    return getattr(scope.get("route"), "path", "") or "other"


class Observed:
    """It leaves `receive` as it is, because a feed finds its transport there."""

    def __init__(self, app: ASGIApp, service: "Service") -> None:
        self._app, self._leaving, self._metrics = app, service.leaving, service.metrics
        # Apart, so that a flood of reads does not crowd out assignments.
        self._reads, self._writes = (Allowance(service.settings.traces_per_second) for _ in range(2))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and self._metrics:
            with self._metrics.sockets.track_inprogress():
                await self._app(scope, receive, send)
        elif scope["type"] != "http" or scope["path"] in _PROBES:
            await self._app(scope, receive, send)
        elif tracing.is_on() and not scope["path"].endswith("/events") and self._allowance(scope).take():
            with tracing.request(method := _method(scope), Headers(scope=scope).get("traceparent")) as span:
                status = await self._answer(scope, receive, send)
                span.update_name(f"{method} {_route(scope)}")
                span.set_attributes(
                    {"http.request.method": method, "http.route": _route(scope), "http.response.status_code": status}
                )
                if status >= 500:
                    tracing.fail(str(status))
        else:
            await self._answer(scope, receive, send)

    def _allowance(self, scope: Scope) -> Allowance:
        return self._reads if scope["method"] == "GET" else self._writes

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> int:
        started, status = time.perf_counter(), 500

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if self._leaving.is_set():
                    message = {**message, "headers": [*message.get("headers", ()), (b"connection", b"close")]}
                if self._metrics:
                    series = self._metrics.http.labels(_method(scope), _route(scope), f"{status // 100}xx")
                    series.observe(time.perf_counter() - started)
            await send(message)

        try:
            await self._app(scope, receive, reply)
        except Exception:  # logged here and not by uvicorn, so that the line has the trace's id
            log.exception("request failed", method=_method(scope), route=_route(scope))
        return status

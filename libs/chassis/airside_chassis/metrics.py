"""Prometheus metrics that every service has. Imported only when `AIRSIDE_METRICS_PORT` is set.

A label's values must not grow with the number of issues, tasks or machines.
"""

import asyncio
from collections.abc import Awaitable, Callable

import prometheus_client
import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.requests import Request
from starlette.responses import Response

from airside_store.database import UNAVAILABLE

log = structlog.get_logger()

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_REFRESH_SECONDS = 4


class Metrics:
    def __init__(self) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(namespace="airside", registry=self.registry)
        self.refreshers: list[Callable[[], Awaitable[None]]] = []
        """Each scrape runs these first, so nothing is measured while nobody looks."""
        self._scraping = asyncio.Lock()
        self.ready = self.gauge("ready", "1 while the process reaches PostgreSQL and NATS.", "component")
        self.connections = self.gauge("database_connections", "The pool's connections, and its limit.", "state")
        self.duty_failures = self.counter("duty_failures", "Runs of background work that failed.", "duty")
        self.http = self.histogram("http_request_seconds", "Time to a reply's first byte.", "method", "route", "status")
        self.sockets = self.gauge("websockets", "Open WebSockets: live feeds and daemons.")

    def gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, "airside", registry=self.registry)

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, "airside", registry=self.registry)

    def histogram(self, name: str, meaning: str, *labels: str, buckets: tuple[float, ...] = _BUCKETS) -> Histogram:
        return Histogram(name, meaning, labels, "airside", registry=self.registry, buckets=buckets)

    async def scrape(self, _: Request) -> Response:
        try:
            async with asyncio.timeout(_REFRESH_SECONDS), self._scraping:
                for refresh in self.refreshers:
                    await refresh()
        except UNAVAILABLE as error:
            log.warning("some metrics are stale", reason=repr(error))
        text = prometheus_client.generate_latest(self.registry)
        return Response(text, media_type="text/plain; version=0.0.4")

"""One connector as it is now set up: its adapter, and all that the adapter may ask of the pipeline."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

import aiohttp

from airside_chassis import outbound, settings
from airside_chassis.notices import NoticeSettings
from airside_chassis.service import Service
from airside_connectors import adapters
from airside_connectors.interface import Answer, Unavailable
from airside_protocol import limits
from airside_protocol.connectors import POLL, Trigger
from airside_store.connectors import catalog, pull_requests, running, threads
from airside_store.connectors.triggers import take
from airside_store.database import Row

_ANSWER_BYTES = 32 * limits.MIB


@functools.cache
def _session() -> aiohttp.ClientSession:
    return outbound.session(settings.read(NoticeSettings).outbound_allow)


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    return min(int(value), 3600) if value.isdecimal() else None


class StoredLink:
    def __init__(self, service: Service, connector: Row) -> None:
        self.service, self.db, self.connector = service, service.db, connector
        self.id, self.created_at = connector["id"], connector["created_at"]
        self.system = self.db.system(connector["workspace_id"])
        self._refreshing = asyncio.Lock()  # so that those who wait hold no connection
        kind = adapters.load(connector["kind"])
        self.adapter = kind(kind.settings_type(**self.db.vault.open(connector["sealed_settings"])), self)

    @property
    def http(self) -> aiohttp.ClientSession:
        return _session()

    async def request(self, method: str, url: str, *, seconds: float = 30, **options: Any) -> Answer:
        body = bytearray()
        try:
            async with (
                asyncio.timeout(seconds),
                self.http.request(method, url, allow_redirects=False, **options) as got,
            ):
                async for chunk in got.content.iter_any():
                    body += chunk
                    if len(body) > _ANSWER_BYTES:
                        raise Unavailable("The service's answer is over 32 MiB.")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(outbound.explain(error)) from None
        if got.status == 429 or got.status >= 500:
            raise Unavailable(f"The service answered {got.status}.", retry_after(got.headers))
        following = got.links.get("next")
        return Answer(got.status, got.headers, bytes(body), str(following["url"]) if following else None)

    async def take(self, triggers: Sequence[Trigger], cursor: Mapping[str, Any] | None = None) -> None:
        await take(self.db, self.id, triggers, cursor)

    async def cursor(self) -> dict[str, Any]:
        return dict((await catalog.load(self.db, self.id))["cursor"])

    async def threads(self) -> dict[str, dict[str, Any]]:
        return await threads.live(self.db, self.id)

    async def repos(self) -> dict[str, str | None]:
        return await running.repos(self.system)

    async def open_pulls(self) -> list[int]:
        return await pull_requests.open_numbers(self.db, self.id)

    @contextlib.asynccontextmanager
    async def tokens(self) -> AsyncIterator[dict[str, Any]]:
        async with self._refreshing, running.tokens(self.system, self.id) as tokens:
            yield tokens

    async def poll_soon(self) -> None:
        await self.db.publish(POLL, self.id.encode())

    async def connected(self) -> None:
        await self.report("listen", None)

    async def report(self, part: str, problem: str | None) -> None:
        await running.report(self.db, self.id, part, problem)

    def backoff(self, failures: int) -> float:
        return min(self.db.clocks.retry_backoff * 2.0 ** min(failures, 20), 300)

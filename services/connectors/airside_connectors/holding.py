"""Each connector is run by one replica, under a PostgreSQL lock that dies with that replica's connection."""

import asyncio
from typing import TYPE_CHECKING, Any

import asyncpg

from airside_chassis.service import Service
from airside_store.connectors import catalog, running

if TYPE_CHECKING:
    from airside_connectors.runner import Runner

# So that PostgreSQL lets go of a replica that vanished without closing its connection.
_KEEPALIVE = {"tcp_keepalives_idle": "20", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3"}


class Holder:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._runners: dict[str, Runner] = {}
        self.connection: Any = None

    def wake(self, connector_id: bytes, *parts: str) -> None:
        if runner := self._runners.get(connector_id.decode()):
            runner.wake(*parts)

    async def reconcile(self) -> None:
        try:
            async with asyncio.timeout(15):
                await self._reconcile()
        except BaseException:  # the locks may be gone, and another replica at work
            await self._drop_all()
            raise

    async def _reconcile(self) -> None:
        wanted = await running.versions(self if self.connection else self._service.db)
        for connector_id, runner in list(self._runners.items()):
            if wanted.get(connector_id) != runner.link.connector["version"]:
                await self._runners.pop(connector_id).stop()
                await running.let_go(self, connector_id)
        for connector_id in wanted.keys() - self._runners.keys():
            await self._try_running(connector_id)

    async def _try_running(self, connector_id: str) -> None:
        from airside_connectors.link import StoredLink  # with aiohttp, which a server with no connector never needs
        from airside_connectors.runner import Runner, describe

        service = self._service
        url = service.settings.database_url.get_secret_value()
        self.connection = self.connection or await asyncpg.connect(url, server_settings=_KEEPALIVE)
        if await running.try_hold(self, connector_id):
            problem = None
            try:
                self._runners[connector_id] = Runner(StoredLink(service, await catalog.load(service.db, connector_id)))
            except Exception as error:
                problem = describe(error)
                await running.let_go(self, connector_id)
            await running.report(service.db, connector_id, "start", problem)

    async def _drop_all(self) -> None:
        while self._runners:
            await self._runners.popitem()[1].stop()
        if self.connection:
            self.connection.terminate()
        self.connection = None

    async def stop_with_service(self) -> None:
        try:
            await asyncio.Future()
        finally:
            await self._drop_all()

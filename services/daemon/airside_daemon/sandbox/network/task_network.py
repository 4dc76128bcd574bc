"""Sets up one task's network: its namespace, its ways to the services that it may use, and its proxy."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable
from functools import partial

from airside_daemon.sandbox.network import gate, reach
from airside_daemon.sandbox.network.listeners import listening_ports
from airside_daemon.sandbox.network.namespaces import Namespace
from airside_daemon.sandbox.network.reach import Endpoint, Reach
from airside_daemon.sandbox.view import Network

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_LOOKUP_SECONDS = 1
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy")
_WEB_PORT, _INTERNET_PORTS = 80, {22, 53, 443}
_OWN_HOSTS = "localhost,127.0.0.1,::1"


class TaskNetwork:
    """Open it before the task's first process, and close it after its last."""

    def __init__(self, reach: Reach, on_refusal: Callable[[str], None]) -> None:
        self.view = Network()
        self.env: dict[str, str] = {}
        """Variables that replace the task's own."""
        self._reach, self._on_refusal = reach, on_refusal
        self._namespace: Namespace | None = None
        self._servers: list[asyncio.Server] = []
        self._connections: set[asyncio.Task[object] | None] = set()

    async def open(self, *, isolated: bool, own_ports: list[int]) -> None:
        """Without a namespace, all that a sandbox can do is close ports."""
        if isolated:
            namespace = self._namespace = await Namespace.take(wants_out=not self._reach.restricted)
            self.view = namespace.network
            for endpoint, address in await self._on_this_machine():
                with contextlib.suppress(OSError):  # two names for one place, or an address that it does not have
                    await self._listen(address, endpoint.port, partial(gate.relay, endpoint))
            if not namespace.leads_out:
                await self._start_proxy(_PROXY_VARIABLES)
        elif self._reach.restricted:
            ports = {endpoint.port for endpoint, address in await self._on_this_machine() if address.is_loopback}
            self.view = Network(only_ports=(*ports, *own_ports, await self._start_proxy(_PROXY_VARIABLES)))
        else:
            # The clouds' metadata services are on the web's port, so plain HTTP goes by the proxy, which refuses them.
            needed = {endpoint.port for endpoint in self._reach.named | self._reach.granted} | _INTERNET_PORTS
            self.view = Network(closed_ports=(_WEB_PORT, *(listening_ports() - needed)))
            await self._start_proxy(("HTTP_PROXY", "http_proxy"))

    async def close(self) -> None:
        for server in self._servers:
            server.close()
        for connection in filter(None, list(self._connections)):
            connection.cancel()
        if self._namespace:
            self._namespace.give_back()
        self._servers, self._namespace = [], None

    async def _on_this_machine(self) -> list[tuple[Endpoint, reach.Address]]:
        """Return the named and granted services that a namespace hides, each with its address."""
        endpoints = list(self._reach.named | self._reach.granted)
        found = await asyncio.gather(*(reach.resolve(endpoint.host, _LOOKUP_SECONDS) for endpoint in endpoints))
        return [
            (endpoint, address)
            for endpoint, addresses in zip(endpoints, found, strict=True)
            for address in addresses
            if reach.is_this_machine(address)
        ]

    async def _start_proxy(self, variables: tuple[str, ...]) -> int:
        port = await self._listen(reach.LOOPBACK, 0, gate.Proxy(self._reach, self._on_refusal).serve)
        self.env = dict.fromkeys(variables, f"http://127.0.0.1:{port}")
        self.env |= {"NO_PROXY": _OWN_HOSTS, "no_proxy": _OWN_HOSTS, "NODE_USE_ENV_PROXY": "1"}
        return port

    async def _listen(self, address: reach.Address, port: int, handler: Handler) -> int:
        async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._connections.add(connection := asyncio.current_task())
            with contextlib.closing(writer), contextlib.suppress(asyncio.CancelledError):
                await handler(reader, writer)
            self._connections.discard(connection)

        family = socket.AF_INET if address.version == 4 else socket.AF_INET6
        listener = self._namespace.socket(family) if self._namespace else socket.socket(family)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((str(address), port))
            self._servers.append(await asyncio.start_server(attend, sock=listener))
        except OSError:
            listener.close()
            raise
        return int(self._servers[-1].sockets[0].getsockname()[1])

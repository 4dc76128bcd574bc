"""Really closes a feed's socket. An ordinary close waits for ever on a client that has stopped reading."""

import asyncio
import socket
import struct
from functools import partial
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

_GRACE_SECONDS = 2
_STALL_MILLISECONDS = 30_000


def _reset(transport: asyncio.Transport) -> None:
    if not transport.is_closing():
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        transport.abort()


class StallGuard:
    """Puts `hang_up_soon` in a feed's scope. ASGI has no word for it, so this takes the transport from uvicorn."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].endswith("/events"):
            exchange: Any = getattr(receive, "__self__", None)
            if transport := getattr(exchange, "transport", None):
                self._guard(scope, transport)
        await self._app(scope, receive, send)

    def _guard(self, scope: Scope, transport: asyncio.Transport) -> None:
        scope["hang_up_soon"] = partial(asyncio.get_running_loop().call_later, _GRACE_SECONDS, _reset, transport)
        if hasattr(socket, "TCP_USER_TIMEOUT") and not transport.is_closing():  # Linux ends a stall by itself
            connection = transport.get_extra_info("socket")
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALL_MILLISECONDS)

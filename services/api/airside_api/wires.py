"""A feed's socket itself, for two things that ASGI has no word for. It is taken from uvicorn.

An ordinary close waits for ever on a client that has stopped reading, and an ordinary send wakes a task and encodes
the frame for each of a thousand clients.
"""

import asyncio
import socket
import struct
from typing import Any, cast

from starlette.types import Receive

from airside_protocol.limits import KIB

_GRACE_SECONDS = 2
_STALL_MILLISECONDS = 30_000
_BUFFER_BYTES = 64 * KIB


class Wire:
    def __init__(self, receive: Receive) -> None:
        """`receive` is uvicorn's own, before any middleware has wrapped it."""
        self._transport: asyncio.Transport = cast(Any, receive).__self__.transport
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux ends a stall by itself
            self._set(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALL_MILLISECONDS)

    def _set(self, level: int, option: int, value: int | bytes) -> None:
        if not self._transport.is_closing():
            self._transport.get_extra_info("socket").setsockopt(level, option, value)

    def write(self, framed: bytes) -> bool:
        """False, with nothing written, unless the client is keeping up."""
        transport = self._transport
        if transport.is_closing() or transport.get_write_buffer_size() > _BUFFER_BYTES:
            return False
        transport.write(framed)
        return True

    def hang_up_soon(self) -> None:
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._reset)

    def _reset(self) -> None:
        self._set(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._transport.abort()

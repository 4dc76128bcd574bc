"""A process on a terminal of its own, for a member who takes over a session."""

import asyncio
import contextlib
import os
import sys
import termios
from typing import Any

from airside_daemon.processes import ProcessTree

# Claims the terminal from inside the sandbox, so that Ctrl-C reaches the program and not the sandbox around it.
LOGIN = (
    sys.executable, "-I", "-S", "-c",
    "import os, signal, sys; signal.signal(signal.SIGPIPE, signal.SIG_DFL);"
    "signal.signal(signal.SIGINT, signal.SIG_DFL);"
    "os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])",
)  # fmt: skip


class Terminal(ProcessTree):
    def __init__(self, rows: int, columns: int, **spawn: Any) -> None:
        ours, theirs = os.openpty()
        self._device = os.fdopen(ours, "r+b", buffering=0)
        self._typed = bytearray()
        self._loop = asyncio.get_running_loop()
        os.set_blocking(ours, False)
        self.resize(rows, columns)
        try:
            super().__init__(stdin=theirs, stdout=theirs, stderr=theirs, **spawn)
        finally:
            os.close(theirs)

    async def read(self) -> bytes:
        """What the program printed next; empty at its end."""
        while not self._device.closed:
            with contextlib.suppress(OSError):  # how Linux says that the other end has closed
                chunk = self._device.read(65536)
                if chunk is None:
                    await self._readable()
                    continue
                if chunk:
                    return chunk
            self._loop.remove_writer(self._device)
            self._device.close()
        return b""

    async def _readable(self) -> None:
        ready = asyncio.Event()
        self._loop.add_reader(self._device, ready.set)
        try:
            await ready.wait()
        finally:
            self._loop.remove_reader(self._device)

    def write(self, keys: bytes = b"") -> None:
        if self._device.closed:
            return
        self._typed += keys
        try:
            del self._typed[: self._device.write(self._typed) or 0]
        except OSError:
            self._typed.clear()
        if self._typed and self.returncode is None:
            self._loop.add_writer(self._device, self.write)
        else:
            self._loop.remove_writer(self._device)

    def resize(self, rows: int, columns: int) -> None:
        if not self._device.closed:
            termios.tcsetwinsize(self._device, (rows, columns))

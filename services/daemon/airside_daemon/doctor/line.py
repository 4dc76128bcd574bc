"""How the command reaches the daemons of its home: a socket file that only their user can open.

The daemon does the work, since its variables and its setup secrets are what an agent would meet.
"""

import contextlib
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from airside_daemon.settings import state_folder
from airside_protocol.wire import Message

SOCKET = "doctor.socket"

State = Literal["ok", "warning", "failed"]


class Terminal(Message):
    """The member's terminal, and the repository that she asks about."""

    repo: str | None
    """Its name. With None, the one that holds `cwd`, or else all."""
    cwd: Path
    path: str
    variables: list[str]
    """Names only."""


class Finding(Message):
    name: str
    state: State
    detail: str
    remedy: str | None = None


def listen(machine_folder: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    (machine_folder / SOCKET).unlink(missing_ok=True)
    with contextlib.chdir(machine_folder):  # a socket's path may be only 107 bytes long
        listener.bind(SOCKET)
    return listener


def ask(terminal: Terminal) -> Iterator[Finding]:
    """Yield each running daemon's findings as they come. One that lacks the repository has none."""
    for path in sorted(state_folder().glob(f"machines/*/{SOCKET}")):
        with socket.socket(socket.AF_UNIX) as line, contextlib.suppress(ConnectionRefusedError):
            with contextlib.chdir(path.parent):
                line.connect(SOCKET)
            line.sendall(terminal.model_dump_json().encode() + b"\n")
            yield from map(Finding.model_validate_json, line.makefile("rb"))

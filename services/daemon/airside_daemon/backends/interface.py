"""The one interface behind which every agent CLI is driven.

    backend = create_backend(descriptor, launch, emit)
    command = backend.command()                       # the caller starts it, in the sandbox
    reading = backend.attach(stdin, stdout, stderr)   # from here on, events reach `emit`
    await backend.handshake()
    await backend.open_thread()
    await backend.prompt(text, prompt_ids)            # ... until a `Result`; then another prompt, or:
    await backend.close()

A backend keeps no clocks and ends no processes. Any of its coroutines may be cancelled.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from airside_daemon.backends.events import Event
from airside_protocol.briefs import McpServer

BOARD_SERVER = "airside"
"""The name of the board tools among a launch's MCP servers. They need no approval where the CLI names them."""

Emit = Callable[[Event], Awaitable[None]]
"""Awaited for each event, in order. While it waits, the CLI's output is not read."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    executable: Path
    folder: Path
    """Where the CLI works."""
    private: Path
    """A folder of the session's own that lasts between tasks. The sandbox shows it read-only, at this path."""
    env: Mapping[str, str]
    """The allowed variables and the agent's own."""
    real_folders: Mapping[str, str] = field(default_factory=dict)
    """Where each folder that a variable such as CODEX_HOME names in the sandbox lies on the machine."""
    model: str | None = None
    effort: str | None = None
    instructions: str = ""
    args: Sequence[str] = ()
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    skills: Sequence[Path] = ()
    """Folders that each hold a SKILL.md. They are copied, under their own names, to where the CLI looks."""
    resume_id: str | None = None
    approval: Literal["auto", "ask"] = "auto"


class Command(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    """The whole environment: the launch's, with what the CLI needs besides."""


class Image(NamedTuple):
    """A picture for the model, in a file that the sandbox shows at the same path."""

    path: Path
    media_type: str

    def encoded(self) -> str:
        return base64.b64encode(self.path.read_bytes()).decode()


class ResumeRejected(Exception):
    """The CLI will never resume this conversation. Start a new process without the id."""


class Backend(Protocol):
    takes_images: bool
    """Whether a prompt may have images. It is known after the handshake."""

    def command(self) -> Command:
        """Writes the CLI's settings, instructions and skills. No secret or prompt is in the arguments."""

    def attach(
        self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader, stderr: asyncio.StreamReader
    ) -> asyncio.Task[None]:
        """Starts reading. The task ends with the output. The readers' line limits do not matter."""

    async def handshake(self) -> None:
        """Raises `ResumeRejected`, or `AttemptFailed` with the cause."""

    async def open_thread(self) -> None:
        """Starts or resumes the conversation. Raises as `handshake` does; `resume_unavailable` keeps the id."""

    async def prompt(self, text: str, prompt_ids: Sequence[int] = (), images: Sequence[Image] = ()) -> None:
        """Starts a turn, which ends in exactly one `Result`. `Delivered` comes once the CLI has the text."""

    async def steer(self, text: str, prompt_ids: Sequence[int] = (), images: Sequence[Image] = ()) -> bool:
        """Adds to the running turn. False, or no `Delivered` before the `Result`, means: prompt it afterwards."""

    async def answer(self, key: str, text: str) -> bool:
        """Answers a `Question`. False if the CLI is not waiting, or takes only its options: then steer or prompt."""

    async def decide(self, key: str, allowed: bool) -> bool:
        """Answers an `Approval`. False if the CLI is not waiting for it."""

    async def interrupt(self) -> None:
        """Asks the CLI to end its turn, without waiting for it. Open questions are withdrawn."""

    async def close(self) -> None:
        """Closes the CLI's input, upon which it saves its conversation and exits."""

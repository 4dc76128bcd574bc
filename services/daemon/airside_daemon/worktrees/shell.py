"""Runs many git commands through one shell, so that its sandbox is started only once."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from airside_daemon.processes import ProcessTree
from airside_daemon.sandbox.confinement import confined
from airside_daemon.sandbox.view import View
from airside_daemon.worktrees.git import Git, GitFailed
from airside_protocol.limits import KIB

_SECONDS = 600


class Shell:
    """Reads commands from a socket and answers each with its exit code. What they print goes to two files."""

    def __init__(self, path: Path, command: dict[str, Any], output: IO[bytes], errors: IO[bytes]) -> None:
        self._path, self._output, self._errors = path, output, errors
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            self._process = ProcessTree(**command, stdin=theirs, stdout=output, stderr=errors)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def run(
        self, command: str, stdin: bytes = b"", stdout: IO[bytes] | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        """Run one command in the worktree. If the shell gives no answer, end it and raise `GitFailed`."""
        fed = f"printf -- '{_escaped(stdin)}' | {command}" if stdin else command
        line = f'{{ cd "$PWD" && {fed}; }} </dev/null; echo $? >&0\n'
        try:
            answer = await self._ask(os.fsencode(line))
        except BaseException:
            await self.close()
            raise
        if not answer.strip().isdigit():
            await self.close()
            raise GitFailed(f"git failed in {self._path}", _taken(self._errors) or b"it did not finish in time")
        if stdout:
            self._output.seek(0)
            await asyncio.to_thread(shutil.copyfileobj, self._output, stdout)
            self._output.truncate(0)
        return subprocess.CompletedProcess(command, int(answer), _taken(self._output), _taken(self._errors))

    async def _ask(self, line: bytes) -> bytes:
        loop = asyncio.get_running_loop()
        with contextlib.suppress(ConnectionError, TimeoutError):
            async with asyncio.timeout(_SECONDS):
                await loop.sock_sendall(self._socket, line)
                return await loop.sock_recv(self._socket, KIB)
        return b""

    async def close(self) -> None:
        await self._process.kill()
        self._socket.close()


def _escaped(data: bytes) -> str:
    """Spell any bytes, NUL included, as a format for `printf`."""
    return re.sub(rb"[^\w ./-]", lambda found: b"\\%03o" % found[0][0], data).decode()


def _taken(file: IO[bytes]) -> bytes:
    """Read a file that the shell writes, and empty it for the next command."""
    file.seek(0)
    content = file.read()
    file.seek(0)
    file.truncate()
    return content


@contextlib.asynccontextmanager
async def started(view: View | None, env: Mapping[str, str], path: Path, scratch: Path) -> AsyncIterator[Shell]:
    """Start a shell in `path` with this view of the machine. Its output is buffered in the folder `scratch`."""
    with (
        tempfile.TemporaryFile(dir=scratch, buffering=0) as output,
        tempfile.TemporaryFile(dir=scratch, buffering=0) as errors,
    ):
        with await confined(view, ["/bin/sh", "-s"], env, path) as command:
            shell = Shell(path, command, output, errors)
        try:
            yield shell
        finally:
            await shell.close()


@dataclass(frozen=True)
class ShellGit(Git):
    """Git whose commands run in a `Shell`, one at a time."""

    shell: Shell = field(kw_only=True)

    async def attempt(
        self, *args: str, stdin: bytes | IO[bytes] = b"", stdout: IO[bytes] | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        variables = "".join(f"{name}={shlex.quote(value)} " for name, value in self.env.items())
        settings = [word for key, value in self.config.items() for word in ("-c", f"{key}={value}")]
        given = stdin if isinstance(stdin, bytes) else stdin.read()
        return await self.shell.run(variables + shlex.join(["git", *settings, *args]), given, stdout)

    def with_index(self, name: str) -> "ShellGit":
        """Return git that uses another index file, in the git folder."""
        return replace(self, env={**self.env, "GIT_INDEX_FILE": f"{self.cwd}/.git/{name}"})

    async def remove(self, *names: str) -> None:
        """Delete these files or folders from the git folder, if they are there."""
        if present := [f".git/{name}" for name in names if os.path.lexists(self.cwd / ".git" / name)]:
            await self.shell.run(shlex.join(["rm", "-rf", *present]))

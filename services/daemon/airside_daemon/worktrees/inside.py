"""Git in a worktree that an agent has had. Its hooks and settings are the agent's, so this runs in the sandbox."""

import asyncio
import contextlib
import re
import socket
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from airside_daemon.processes import ProcessTree
from airside_daemon.sandbox.confinement import confined
from airside_daemon.sandbox.environment import inherited
from airside_daemon.sandbox.toolchains import toolchains
from airside_daemon.sandbox.view import View
from airside_daemon.worktrees.folder import Record, SessionFolder, file_name
from airside_daemon.worktrees.git import Git, GitFailed, git_environment, identity
from airside_daemon.worktrees.origins import borrowed_objects
from airside_daemon.worktrees.refs import HEADS
from airside_protocol.limits import KIB

_SAVE = Path(__file__).with_name("save.sh").read_text()
_SECONDS = 600

_WAIT = """read -r word && cd "$PWD" || exit
exec 3<&0 </dev/null  # a script answers on 3
"""
_FOLLOW = """set -e
if [ -n "$COMMIT" ]; then
    git stash -q  # edits made by hand since the last task
    git checkout -q -f -B "$BRANCH" "$COMMIT"
    [ ! -e .gitmodules ] || git submodule -q update --recursive
elif [ "$BRANCH" != "$FORMER" ]; then
    git branch -M "$BRANCH"
fi
[ "$BRANCH" = "$FORMER" ] || git update-ref -d "refs/heads/$FORMER"
for ref; do git update-ref "$ref" "$TARGET"; done
echo done >&3
"""


class Saved(NamedTuple):
    head: str
    stray: bool
    withheld: bool
    """Whether the agent's commits were folded into one, to drop a file that must never be committed."""


def agent_email(agent: str) -> str:
    return f"{file_name(agent).lower()}@agents.airside.invalid"


def target_refs(record: Record) -> list[str]:
    """The names by which the agent can merge its target."""
    return [prefix + record.target for prefix in (HEADS, "refs/remotes/origin/")] if record.target else []


class _Script(NamedTuple):
    text: str
    args: tuple[str, ...]
    variables: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, record: Record, text: str, args: list[str], **given: str) -> Self:
        author = identity("AUTHOR", record.agent, agent_email(record.agent))
        return cls(
            text, tuple(args), tuple({"BRANCH": record.branch, "TARGET": record.target_tip, **author, **given}.items())
        )


class _Shell:
    """Started, and waiting for the word to run its script. It answers on the same socket, before it is taken apart."""

    def __init__(self, path: Path, command: dict[str, Any], output: IO[bytes], errors: IO[bytes]) -> None:
        self.output, self._path, self._errors = output, path, errors
        self.line, theirs = socket.socketpair()
        self.line.setblocking(False)
        with theirs:
            self.process = ProcessTree(**command, stdin=theirs, stdout=output, stderr=errors)

    async def run(self) -> bytes:
        try:
            async with asyncio.timeout(_SECONDS):
                with contextlib.suppress(ConnectionError):  # its last words will say why
                    self.line.send(b"\n")
                    if answer := await asyncio.get_running_loop().sock_recv(self.line, KIB):
                        return answer
        except TimeoutError:
            raise GitFailed(f"git failed in {self._path}", b"it did not finish in time") from None
        await self.process.kill()
        self._errors.seek(max(0, self._errors.seek(0, 2) - 4 * KIB))
        raise GitFailed(f"git failed in {self._path}", self._errors.read())


_standing_by: dict[tuple[Path, _Script], _Shell] = {}


@contextlib.asynccontextmanager
async def _started(folder: SessionFolder, record: Record, script: _Script) -> AsyncIterator[_Shell]:
    path = folder.work / record.name
    if (shell := _standing_by.pop((path, script), None)) and shell.process.returncode is None:
        try:
            yield shell
        finally:
            await shell.process.kill()
        return
    view = None
    if folder.confined_flag.exists():
        view = View(read=(*toolchains(), borrowed_objects(record.repo)), write=(path,))
    env = git_environment(
        {**inherited(), "GIT_DIR": ".git", "GIT_LITERAL_PATHSPECS": "1", **dict(script.variables)}, {}
    )
    argv = ["/bin/sh", "-c", _WAIT + script.text, "sh", *script.args]
    with (
        tempfile.TemporaryFile(dir=folder.root, buffering=0) as output,
        tempfile.TemporaryFile(dir=folder.root) as errors,
    ):
        with await confined(view, argv, env, path) as command:
            shell = _Shell(path, command, output, errors)
        try:
            yield shell
        finally:
            shell.line.close()
            await shell.process.kill()


def _saving(record: Record, message: str, peek: bool) -> _Script:
    variables = {"MESSAGE": message.replace("\0", ""), "SAVED": record.head, "PEEK": "yes" if peek else ""}
    return _Script.of(record, _SAVE, record.copied, **variables)


async def stand_by(folder: SessionFolder, record: Record) -> None:
    """Until cancelled, keep the sandbox for the next `save` started, which is a good part of its time."""
    key = folder.work / record.name, _saving(record, record.subject, peek=False)
    with contextlib.suppress(OSError):  # the save will meet the same fault, and report it
        async with _started(folder, record, key[1]) as _standing_by[key]:
            try:
                await asyncio.Future()
            finally:
                _standing_by.pop(key, None)


async def save(folder: SessionFolder, record: Record, mirror: Git, message: str, *, peek: bool = False) -> Saved:
    """Commit what is uncommitted, and bring the commits into the mirror as a pack that git checks."""
    async with _started(folder, record, _saving(record, message, peek)) as shell:
        answer = re.fullmatch(rb"([0-9a-f]{40,64}) (yes|no) (yes|no)\n", await shell.run())
        if not answer:
            raise GitFailed("git gave no commit", b"its output was not understood")
        shell.output.seek(0)
        await mirror.unpack(shell.output, "--strict")
    return Saved(answer[1].decode(), answer[2] == b"yes", answer[3] == b"yes")


async def follow(folder: SessionFolder, record: Record, former_branch: str, commit: str | None = None) -> None:
    """Bring the worktree's branch name and target in line with the record, and check out `commit` if given."""
    script = _Script.of(record, _FOLLOW, target_refs(record), FORMER=former_branch, COMMIT=commit or "")
    async with _started(folder, record, script) as shell:
        await shell.run()

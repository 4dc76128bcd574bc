"""Git in a worktree that an agent has had. Its hooks and settings are the agent's, so this runs in the sandbox."""

import asyncio
import re
import tempfile
from pathlib import Path
from typing import IO, NamedTuple

from airside_daemon.processes import ProcessTree
from airside_daemon.sandbox.confinement import confined
from airside_daemon.sandbox.environment import inherited
from airside_daemon.sandbox.toolchains import toolchains
from airside_daemon.sandbox.view import View
from airside_daemon.worktrees.folder import Record, SessionFolder, file_name
from airside_daemon.worktrees.git import Git, GitFailed, git_environment, identity
from airside_daemon.worktrees.origins import HEADS, mirror_path
from airside_protocol.limits import KIB

_SAVE = Path(__file__).with_name("save.sh").read_text()
_SECONDS = 600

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


async def _run(
    folder: SessionFolder, record: Record, script: str, args: list[str], output: IO[bytes] | None = None, **env: str
) -> None:
    path = folder.work / record.name
    view = None
    if folder.confined_flag.exists():
        view = View(read=(*toolchains(), mirror_path(record.repo) / "objects"), write=(path,))
    author = identity("AUTHOR", record.agent, agent_email(record.agent))
    env = {"BRANCH": record.branch, "TARGET": record.target_tip, "GIT_DIR": ".git", "GIT_LITERAL_PATHSPECS": "1", **env}
    env = git_environment({**inherited(), **author, **env}, {})
    with tempfile.TemporaryFile(dir=folder.root) as errors:
        with await confined(view, ["/bin/sh", "-c", script, "sh", *args], env, path) as command:
            shell = ProcessTree(**command, stdin=errors, stdout=output or errors, stderr=errors)
        try:
            status = await asyncio.wait_for(shell.wait(), _SECONDS)
        except TimeoutError:
            raise GitFailed(f"git failed in {path}", b"it did not finish in time") from None
        finally:
            await shell.kill()
        if status:
            errors.seek(max(0, errors.seek(0, 2) - 4 * KIB))
            raise GitFailed(f"git failed in {path}", errors.read())


async def save(folder: SessionFolder, record: Record, mirror: Git, message: str, *, peek: bool = False) -> Saved:
    """Commit what is uncommitted, and bring the commits into the mirror as a pack that git checks."""
    with tempfile.TemporaryFile(dir=folder.root, buffering=0) as output:
        variables = {"MESSAGE": message.replace("\0", ""), "SAVED": record.head, "PEEK": "yes" if peek else ""}
        await _run(folder, record, _SAVE, record.copied, output, **variables)
        output.seek(0)
        header = re.fullmatch(rb"([0-9a-f]{40,64}) (yes|no) (yes|no)\n", output.readline(100))
        if not header:
            raise GitFailed("git gave no commit", b"its output was not understood")
        await mirror.unpack(output, "--strict")
    return Saved(header[1].decode(), header[2] == b"yes", header[3] == b"yes")


async def follow(folder: SessionFolder, record: Record, former_branch: str, commit: str | None = None) -> None:
    """Bring the worktree's branch name and target in line with the record, and check out `commit` if given."""
    await _run(folder, record, _FOLLOW, target_refs(record), FORMER=former_branch, COMMIT=commit or "")

"""Git in a worktree that an agent has had. Its hooks and settings are the agent's, so this runs in the sandbox."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from airside_daemon.sandbox.environment import inherited
from airside_daemon.sandbox.toolchains import toolchains
from airside_daemon.sandbox.view import View
from airside_daemon.worktrees import shell
from airside_daemon.worktrees.folder import Record, SessionFolder, file_name
from airside_daemon.worktrees.git import Git, git_environment, identity
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.lending import borrowed_objects
from airside_daemon.worktrees.refs import HEADS
from airside_daemon.worktrees.saving import Save, Saved
from airside_daemon.worktrees.shell import Shell, ShellGit

_VARIABLES = {"GIT_DIR": ".git", "GIT_LITERAL_PATHSPECS": "1", "GIT_NO_REPLACE_OBJECTS": "1"}

_standing_by: dict[Path, Shell] = {}


def agent_email(agent: str) -> str:
    return f"{file_name(agent).lower()}@agents.airside.invalid"


def target_refs(record: Record) -> list[str]:
    """The names by which the agent can merge its target."""
    return [HEADS + record.target] if record.target else []


def _new_shell(
    folder: SessionFolder, record: Record, also_read: Sequence[Path] = ()
) -> AbstractAsyncContextManager[Shell]:
    path, view = folder.work / record.name, None
    if folder.confined_flag.exists():
        view = View(read=(*toolchains(), borrowed_objects(record), *also_read), write=(path,))
    author = identity("AUTHOR", record.agent, agent_email(record.agent))
    return shell.started(view, git_environment({**inherited(), **_VARIABLES, **author}, {}), path, folder.root)


async def stand_by(folder: SessionFolder, record: Record) -> None:
    """Until cancelled, keep the worktree's sandbox started, which is a good part of a save's time."""
    path = folder.work / record.name
    with contextlib.suppress(OSError):  # the save will meet the same fault, and report it
        async with _new_shell(folder, record) as _standing_by[path]:
            try:
                await asyncio.Future()
            finally:
                del _standing_by[path]


async def stand_down(folder: SessionFolder, record: Record) -> None:
    """End the sandbox that stands by, so that the next command starts a new one."""
    if waiting := _standing_by.get(folder.work / record.name):
        await waiting.close()


@contextlib.asynccontextmanager
async def git_in(folder: SessionFolder, record: Record, also_read: Sequence[Path] = ()) -> AsyncIterator[ShellGit]:
    """Give git in the record's worktree, in a sandbox that also shows `also_read`. Hold the session folder's lock."""
    path = folder.work / record.name
    if not also_read and (waiting := _standing_by.get(path)) and waiting.is_alive:
        yield ShellGit(path, shell=waiting)
    else:
        async with _new_shell(folder, record, also_read) as started:
            yield ShellGit(path, shell=started)


async def save(
    folder: SessionFolder, record: Record, mirror: Git, message: str, *, peek: bool = False, take: Sequence[str] = ()
) -> Saved:
    """Commit the agent's work and the left-out files `take`, and bring the commits into the mirror.

    With `peek` the worktree's index and refs are left alone, because the agent may still be at work.
    """
    async with git_in(folder, record) as git:
        return await Save(git, mirror, record, Ledger.of(folder, record), message, peek, take).run()


async def follow(folder: SessionFolder, record: Record, former_branch: str, commit: str | None = None) -> None:
    """Bring the worktree's branch name and target in line with the record, and check out `commit` if given."""
    async with git_in(folder, record) as git:
        if commit:
            await git("stash", "-q")  # edits made by hand since the last task
            await git("checkout", "-q", "-f", "-B", record.branch, commit)
            if (await git.attempt("config", "--file", ".gitmodules", "--list")).returncode == 0:
                await git("submodule", "-q", "update", "--recursive")
        elif record.branch != former_branch:
            await git("branch", "-M", record.branch)
        if record.branch != former_branch:
            await git("update-ref", "-d", HEADS + former_branch)
        for ref in target_refs(record):
            await git("update-ref", ref, record.target_tip)

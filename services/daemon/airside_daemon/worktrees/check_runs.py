"""Keeps what a round of checks writes out of the agent's work."""

import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from airside_daemon.worktrees import inside
from airside_daemon.worktrees.delivery import save_mending
from airside_daemon.worktrees.folder import Record, SessionFolder, lock
from airside_daemon.worktrees.history import Work
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.origins import origin_of
from airside_daemon.worktrees.saving import Saved
from airside_daemon.worktrees.staging import terminated

_SCRATCH_INDEX = "undoing-index"


@dataclass
class CheckRun:
    has_work: bool = False
    """Whether the agent has changed anything against the base, so that there is something to check."""
    notes: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)
    """The files of the work that the checks changed or deleted, and that were put back afterwards."""


@contextlib.asynccontextmanager
async def check_run(folder: SessionFolder, record: Record) -> AsyncIterator[CheckRun]:
    """Note what appears in the worktree during this block as made by checks, and undo its changes to the work.

    No process of the agent's may be running, and none of the checks' once the block ends.
    """
    run, began, mirror = CheckRun(), time.time_ns(), origin_of(record.repo).mirror
    async with lock(folder.root):  # which also keeps a checkpoint from taking the checks' files
        before = await save_mending(folder, record, mirror, record.subject, run.notes, peek=True)
        given = await Work(mirror, record, record.target_tip).given(before.head)
        run.has_work = before.head != given and bool(await mirror("diff-tree", "--name-only", given, before.head))
        try:
            yield run
        finally:
            if run.has_work:
                after = await save_mending(folder, record, mirror, record.subject, run.notes, peek=True)
                changes = await mirror.paths("diff-tree", "-r", "--name-status", before.head, after.head)
                kinds = dict(zip(changes[1::2], changes[::2], strict=True))
                added = [path for path, kind in kinds.items() if kind == "A"]
                _note_made(folder, record, [*added, *_newly_ignored(before, after)], began)
                run.undone = [path for path, kind in kinds.items() if kind != "A"]
                await _restore(folder, record, before.head, run.undone)


def _newly_ignored(before: Saved, after: Saved) -> list[str]:
    return [path for path, reason in after.left_out.items() if reason == "ignored" and path not in before.left_out]


def _note_made(folder: SessionFolder, record: Record, made: list[str], began: int) -> None:
    """Files are named one by one, so that source which the agent later writes beside them is still its work."""
    if not made and not record.made:
        return
    ledger = Ledger.of(folder, record)
    ledger.made_by_checks = sorted({*ledger.made_by_checks, *made})
    ledger.check_runs.append((began, time.time_ns()))
    ledger.save(folder, record)
    record.made = sorted({*record.made, *made})
    folder.save(record)


async def _restore(folder: SessionFolder, record: Record, commit: str, paths: list[str]) -> None:
    """Write these files as the commit has them, leaving the agent's own index alone."""
    if paths:
        async with inside.git_in(folder, record) as git:
            await git.remove(_SCRATCH_INDEX, f"{_SCRATCH_INDEX}.lock")
            scratch = git.with_index(_SCRATCH_INDEX)
            await scratch("read-tree", commit)
            await scratch("checkout-index", "--force", "-z", "--stdin", stdin=terminated(paths))

"""Removes sessions' files when they are finished, old or over the quota, and only when their work is on a branch."""

import contextlib
import time
from collections.abc import Callable

import structlog

from airside_daemon import disk
from airside_daemon.sandbox.layers import Layers
from airside_daemon.worktrees import inside, left_out, mirrors
from airside_daemon.worktrees.folder import Record, SessionFolder, lock, sessions_root
from airside_daemon.worktrees.origins import mirrors_root, origin_of
from airside_protocol.failures import AttemptFailed

log = structlog.get_logger()

Busy = Callable[[str], bool]
Tell = Callable[[str, str], None]
"""Takes a session's id and a sentence for its members."""


def sessions_on_disk() -> list[SessionFolder]:
    return [SessionFolder(work.parent.name) for work in sessions_root().glob("*/work")]


async def clean_up(busy: Busy, max_age: float, quota_bytes: int, tell: Tell = lambda *_: None) -> list[str]:
    """Remove the longest idle sessions' files, and return those sessions' ids. The mirrors count against the quota."""
    for trash in list(sessions_root().glob("*/trash")):  # left by a daemon that stopped while it removed them
        async with lock(trash.parent):
            await disk.remove(trash)
    folders = sessions_on_disk()
    used = {folder: folder.files.stat().st_mtime if folder.files.exists() else 0 for folder in folders}
    sizes = {folder: await disk.size(folder.root) for folder in folders}
    total, removed = sum(sizes.values()) + await disk.size(mirrors_root()), []
    for folder in sorted(folders, key=used.__getitem__):
        if time.time() - used[folder] < max_age and total <= quota_bytes:
            break
        if await free(folder, busy, tell):
            total -= sizes[folder]
            removed.append(folder.session_id)
    await mirrors.tidy(max_age)
    return removed


async def free(folder: SessionFolder, busy: Busy, tell: Tell) -> bool:
    """Remove a session's files if nothing would be lost. Its records stay, so a follow-up finds its branch."""
    if busy(folder.session_id):
        return False
    async with lock(folder.root):
        if not (folder.work.exists() and await _all_on_branches(folder)) or busy(folder.session_id):
            return False
        try:
            if sentence := await left_out.keep_own_files(folder):
                tell(folder.session_id, sentence)
        except OSError as error:
            log.warning("a worktree stays", session_id=folder.session_id, reason=str(error))
            return False
        await _remove(folder)
    return True


async def _all_on_branches(folder: SessionFolder) -> bool:
    records = {record.name: record for record in folder.records()}
    for path in folder.work.iterdir():
        try:
            if path.name not in records or not await _on_branch(folder, records[path.name]):
                return False
        except (AttemptFailed, OSError):
            return False
    return True


async def _on_branch(folder: SessionFolder, record: Record) -> bool:
    if record.unsaved or record.stray:
        return False
    origin = origin_of(record.repo)
    # Someone may have edited the worktree by hand since it was delivered.
    if (await inside.save(folder, record, origin.mirror, record.subject, peek=True)).head != record.head:
        return False
    if record.head in (record.start, record.delivered):
        return True
    return bool(await origin.mirror("for-each-ref", "--points-at", record.head))


async def _remove(folder: SessionFolder) -> None:
    """Moved first, so that an interruption cannot leave half a worktree that looks like the agent's deletions."""
    trash = folder.root / "trash"
    trash.mkdir(exist_ok=True)
    for path in (folder.work, folder.home, folder.tmp, folder.files, Layers.folder(folder.root)):
        with contextlib.suppress(FileNotFoundError):
            path.rename(trash / f"{path.name}.{time.time_ns()}")
    await disk.remove(trash)

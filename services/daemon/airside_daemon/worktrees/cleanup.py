"""Removes idle worktrees by age and by disk quota, and only when their work is on a branch."""

import asyncio
import contextlib
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from airside_daemon.processes import run
from airside_daemon.worktrees import inside, mirrors
from airside_daemon.worktrees.folder import Record, SessionFolder, lock, sessions_root
from airside_daemon.worktrees.origins import origin_of
from airside_protocol.failures import AttemptFailed
from airside_protocol.limits import KIB


async def clean_up(busy: Callable[[str], bool], max_age: float, quota_bytes: int) -> list[str]:
    """The ids of the sessions whose files were removed. Their records stay, so a follow-up finds its branch."""
    folders = [SessionFolder(work.parent.name) for work in sessions_root().glob("*/work")]
    used = {folder: folder.files.stat().st_mtime if folder.files.exists() else 0 for folder in folders}
    sizes = {folder: await _size(folder.root) for folder in folders}
    total, removed = sum(sizes.values()), []
    for folder in sorted(folders, key=used.__getitem__):
        if time.time() - used[folder] < max_age and total <= quota_bytes:
            break
        if busy(folder.session_id):
            continue
        async with lock(folder.root):
            if await _all_on_branches(folder) and not busy(folder.session_id):
                await _remove(folder)
                total -= sizes[folder]
                removed.append(folder.session_id)
    await mirrors.tidy(max_age)
    return removed


async def _size(path: Path) -> int:
    usage = await run(["du", "-sk", str(path)], env={"PATH": os.defpath})
    return int((usage.stdout.split() or [b"0"])[0]) * KIB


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
    for path in (folder.work, folder.home, folder.tmp, folder.files):
        with contextlib.suppress(FileNotFoundError):
            path.rename(trash / f"{path.name}.{time.time_ns()}")
    await run(["chmod", "-R", "u+rwX", str(trash)], env={"PATH": os.defpath})  # Go's module cache is read-only
    await asyncio.to_thread(shutil.rmtree, trash, ignore_errors=True)

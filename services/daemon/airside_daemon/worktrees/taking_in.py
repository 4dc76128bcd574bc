"""Adds files that were left out to a session's branch, because a member asked for them."""

import asyncio
import shutil

from airside_daemon import disk
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.worktrees import inside, left_out
from airside_daemon.worktrees.creation import create_worktree
from airside_daemon.worktrees.delivery import Handover, deliver_one
from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.git import listed
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.left_out import Leftovers, shown
from airside_daemon.worktrees.merging import declined, idle_record
from airside_daemon.worktrees.origins import origin_of
from airside_daemon.worktrees.rejections import is_forbidden_name
from airside_daemon.worktrees.sieve import is_under, lineage


async def take_in(session_id: str, repo_id: str, paths: list[str]) -> Handover:
    """Commit the left-out files at or under these paths, and deliver the branch. Asking again changes nothing."""
    folder, handover = SessionFolder(session_id), Handover()
    async with idle_record(session_id, repo_id) as record:
        if not (folder.work / record.name).exists():
            await _bring_back(folder, record)
        left_out.put_back(folder, record)
        ledger = Ledger.of(folder, record)
        saved = await inside.save(folder, record, origin_of(record.repo).mirror, record.subject, peek=True)
        files = await asyncio.to_thread(_gather, paths, Leftovers(folder, record, saved))
        found = {each for file in files for each in lineage(shown(file))}
        if gone := [path for path in paths if path not in found and not is_under(path, ledger.taken)]:
            raise declined(f"This machine has no file that can be taken in at {listed(gone)}.")
        ledger.taken = sorted({*ledger.taken, *paths})
        ledger.save(folder, record)
        await deliver_one(folder, record, handover, message=f"Add {listed(paths)}", take=files)
    return handover


async def _bring_back(folder: SessionFolder, record: Record) -> None:
    """Make again a worktree that clean-up removed. A follow-up will run its setup."""
    origin, path = origin_of(record.repo), folder.work / record.name
    await origin.look()
    folder.create()
    record.set_up = None
    try:
        await create_worktree(origin, record, path, [])
    except BaseException:
        await disk.remove(path)
        raise
    folder.save(record)


def _gather(paths: list[str], leftovers: Leftovers) -> list[str]:
    """Find the files among those left out, so that no path can name a copied file or lead out of the worktree.

    Those that only a layer of the environment has are copied into the worktree.
    """
    root, wanted = leftovers.root, set(paths)
    above = {each for path in wanted for each in lineage(path)}
    files = [
        file
        for top, reason in leftovers.tops.items()
        if reason != "rejected" and (shown(top) in above or is_under(shown(top), wanted))
        for file in leftovers.files(top)
        if is_under(shown(file.path), wanted) and not any(is_forbidden_name(root, each) for each in lineage(file.path))
    ]
    for file in files:
        if file.root != root:
            shutil.copy2(file.root / file.path, clear_way(root, file.path), follow_symlinks=False)
    return [file.path for file in files]

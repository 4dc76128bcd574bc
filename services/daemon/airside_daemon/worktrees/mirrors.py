"""Keeps the mirrors small, and removes those that nothing uses."""

import asyncio
import shutil
import time

from airside_daemon.worktrees import spares
from airside_daemon.worktrees.folder import SessionFolder, lock, sessions_root
from airside_daemon.worktrees.git import Git
from airside_daemon.worktrees.origins import mirror_path, mirrors_root
from airside_daemon.worktrees.refs import ATTEMPTS, HEADS

_MIRROR_GRACE_SECONDS = 3600  # a preparation uses a mirror before any record names it


async def tidy(max_age: float) -> None:
    folders = [SessionFolder(work.parent.name) for work in sessions_root().glob("*/work")]
    borrowed = {mirror_path(record.repo) for folder in folders for record in folder.records()}
    for mirror in mirrors_root().glob("*.git"):
        await spares.remove_unused(mirror)
        git = Git(mirror, {"GIT_DIR": str(mirror)})
        idle = mirror not in borrowed and time.time() - mirror.stat().st_mtime > max(max_age, _MIRROR_GRACE_SECONDS)
        if idle and not (await git.attempt("for-each-ref", "--count=1", HEADS, ATTEMPTS)).stdout:
            trash = mirror.rename(mirror.with_suffix(f".{time.time_ns()}.trash"))
            await asyncio.to_thread(shutil.rmtree, trash, ignore_errors=True)
        elif mirror.name.startswith("remote-"):
            # Worktrees borrow objects that no ref names, so none is ever pruned.
            compact = {"gc.auto": "6700", "gc.autoDetach": "false", "gc.pruneExpire": "never"}
            async with lock(mirror):
                await git.using(compact).attempt("gc", "--auto", "--quiet")

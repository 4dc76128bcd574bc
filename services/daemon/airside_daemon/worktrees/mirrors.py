"""Keeps the mirrors small, and removes those that nothing uses."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import structlog

from airside_daemon.worktrees import compaction, lending, spares
from airside_daemon.worktrees.folder import Record, SessionFolder, sessions_root
from airside_daemon.worktrees.mirror_git import Mirror
from airside_daemon.worktrees.origins import Checkout, Origin, mirror_path, mirrors_root
from airside_daemon.worktrees.refs import ATTEMPTS, HEADS
from airside_protocol.failures import AttemptFailed

log = structlog.get_logger()

_GRACE_SECONDS = 3600  # a preparation uses a mirror before any record names it
_AGENT_START_SECONDS = 1

_shedding: dict[Path, asyncio.Task[None]] = {}


def keep_start(origin: Origin, record: Record) -> None:
    """Keep in the mirror the start of a record that no session has, for as long as an idle worktree is kept."""
    (origin.mirror.cwd / "starts").mkdir(exist_ok=True)
    (origin.mirror.cwd / "starts" / record.start).touch()


def shed_soon(origin: Checkout) -> None:
    """If the checkout has been repacked, let go of its old packs in the background."""
    mirror, source = origin.mirror, origin.common_dir / "objects"

    async def shed() -> None:
        await asyncio.sleep(_AGENT_START_SECONDS)
        with _logged(mirror):
            await compaction.shed(mirror, source)

    if (mirror.cwd not in _shedding or _shedding[mirror.cwd].done()) and compaction.has_replaced_packs(mirror, source):
        _shedding[mirror.cwd] = asyncio.create_task(shed())


async def tidy(max_age: float) -> None:
    max_age = max(max_age, _GRACE_SECONDS)
    await lending.remove_unused(_GRACE_SECONDS)
    live = [record for folder, record in _records() if folder.work.exists()]
    used = {path for record in live for path in (mirror_path(record.repo), lending.borrowed_objects(record).parent)}
    # What such a worktree holds beyond its record may rest on any object of the mirror.
    unknown = {lending.borrowed_objects(record).parent for record in live if record.unsaved or record.stray}
    for mirror in map(Mirror.at, list(mirrors_root().glob("*.git"))):
        with _logged(mirror):
            await spares.remove_unused(mirror.cwd)
            idle = mirror.cwd not in used and time.time() - mirror.cwd.stat().st_mtime > max_age
            if idle and not (await mirror.attempt("for-each-ref", "--count=1", HEADS, ATTEMPTS)).stdout:
                trash = mirror.cwd.rename(mirror.cwd.with_suffix(f".{time.time_ns()}.trash"))
                await asyncio.to_thread(shutil.rmtree, trash, ignore_errors=True)
            else:
                await _compact(mirror, max_age, may_prune=mirror.cwd not in unknown)


async def _compact(mirror: Mirror, max_age: float, *, may_prune: bool) -> None:
    for pattern, age in (("starts/*", max_age), ("objects/pack/tmp_*", 24 * _GRACE_SECONDS)):
        for file in mirror.cwd.glob(pattern):
            if time.time() - file.stat().st_mtime > age:
                file.unlink()
    if source := mirror.source:
        await compaction.shed(mirror, source)
    if may_prune and (source or mirror.cwd.name.startswith("remote-")):
        await compaction.prune(mirror, source, partial(_roots, mirror))


async def _roots(mirror: Mirror) -> set[str]:
    """Return every commit that a ref or a record of this mirror names."""
    roots = set((await mirror("for-each-ref", "--format=%(objectname)")).split())
    roots |= {file.name for file in mirror.cwd.glob("starts/*")}
    for _, record in _records():
        if mirror.cwd in (mirror_path(record.repo), lending.borrowed_objects(record).parent):
            roots |= record.commits
    return roots


def _records() -> Iterator[tuple[SessionFolder, Record]]:
    for folder in (SessionFolder(path.name) for path in sessions_root().glob("*")):
        yield from ((folder, record) for record in folder.records())


@contextlib.contextmanager
def _logged(mirror: Mirror) -> Iterator[None]:
    """Log a failure and go on, since a mirror that was not tidied is still whole."""
    try:
        yield
    except (AttemptFailed, OSError) as error:
        log.warning("tidying a mirror failed", mirror=str(mirror.cwd), reason=str(error))

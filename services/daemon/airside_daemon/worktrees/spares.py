"""One checkout of each repository is made ahead of need, so that a new session only has to bring it up to date.

A daemon trusts only those that it made itself, since nothing here outlasts a power cut whole.
"""

import asyncio
import contextlib
import os
import shutil
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from airside_daemon.worktrees.git import Git
from airside_protocol.failures import AttemptFailed

_QUIET_SECONDS = 0.1
"""While sessions start more often than this, the machine has no time to spare."""
_KEPT_SECONDS = 24 * 3600
_ORPHANED_SECONDS = 3600


class _Spare(NamedTuple):
    path: Path
    commit: str
    conversions: object
    """The settings that decided how its files look."""


_ready: dict[Path, _Spare] = {}
_making: dict[Path, asyncio.Task[None]] = {}
_wanted_at: dict[Path, float] = {}


async def take(mirror: Git, commit: str, conversions: object, path: Path) -> str | None:
    """Move the spare to `path` if it can become `commit`, and return the commit that it holds."""
    _wanted_at[mirror.cwd] = time.monotonic()
    if (spare := _ready.pop(mirror.cwd, None)) is None:
        return None
    rules = ("diff-tree", "-r", "--quiet", spare.commit, commit, "--", ":(glob)**/.gitattributes")
    if spare.conversions == conversions and (spare.commit == commit or not (await mirror.attempt(*rules)).returncode):
        with contextlib.suppress(OSError):
            # Git hashes again, at every use, each file from the same second as the index. None has changed since.
            os.utime(spare.path / ".git/index")
            spare.path.rename(path)
            return spare.commit
    asyncio.get_running_loop().run_in_executor(None, _remove, spare.path)
    return None


def stock(mirror: Git, commit: str, conversions: object, check_out: Callable[[Path], Awaitable[None]]) -> None:
    """Have one made in the background."""

    async def make() -> None:
        path = mirror.cwd / f"spare-{os.urandom(4).hex()}"
        _wanted_at[mirror.cwd] = time.monotonic()
        try:
            while (rest := _wanted_at[mirror.cwd] + _QUIET_SECONDS - time.monotonic()) > 0:
                await asyncio.sleep(rest)
            await check_out(path)
            _ready[mirror.cwd] = _Spare(path, commit, conversions)
        except (AttemptFailed, OSError):  # a session that meets the same fault will report it
            await asyncio.to_thread(_remove, path)

    if mirror.cwd not in _ready and (mirror.cwd not in _making or _making[mirror.cwd].done()):
        _making[mirror.cwd] = asyncio.create_task(make())


async def remove_unused(mirror: Path) -> None:
    for path in mirror.glob("spare-*"):
        is_ours = mirror in _ready and _ready[mirror].path == path
        with contextlib.suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > (_KEPT_SECONDS if is_ours else _ORPHANED_SECONDS):
                if is_ours:
                    del _ready[mirror]
                await asyncio.to_thread(_remove, path)


def _remove(path: Path) -> None:
    """Renamed first, so that another daemon of this home cannot take half of it."""
    with contextlib.suppress(OSError):
        shutil.rmtree(path.rename(path.with_name(f"{path.name}-trash")), ignore_errors=True)

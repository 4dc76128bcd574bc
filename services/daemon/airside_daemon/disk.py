"""Measuring, copying and removing whole folders, by the system's own programs. No link is followed."""

import errno
import os
import sys
from pathlib import Path

from airside_daemon.processes import run
from airside_protocol.limits import KIB

_ENV = {"PATH": os.defpath, "LC_ALL": "C"}
_CLONE = "-c" if sys.platform == "darwin" else "--reflink=auto"


async def size(path: Path) -> int:
    usage = await run(["du", "-sk", str(path)], env=_ENV)
    return int((usage.stdout.split() or [b"0"])[0]) * KIB


async def clone(source: Path, destination: Path) -> None:
    """Copy to a path where nothing is yet. A file system that can share the content does."""
    done = await run(["cp", "-a", _CLONE, str(source), str(destination)], env=_ENV)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").splitlines()[0]
        raise OSError(errno.ENOSPC if "No space left" in reason else errno.EIO, reason)


async def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        await run(["chmod", "-R", "u+rwX", str(path)], env=_ENV)  # Go's module cache is read-only
    await run(["rm", "-rf", str(path)], env=_ENV)


async def files_holding(texts: list[str], *paths: Path, text_only: bool = False) -> list[Path]:
    """Find the files under `paths` that hold any of these one-line texts, which stay out of `ps`."""
    argv = ["grep", "-rlF", "--null", *(["-I"] if text_only else []), "-f", "/dev/stdin", *map(str, paths)]
    found = await run(argv, env=_ENV, stdin=os.fsencode("\n".join(texts)))
    return [Path(name) for name in os.fsdecode(found.stdout).split("\0")[:-1]]

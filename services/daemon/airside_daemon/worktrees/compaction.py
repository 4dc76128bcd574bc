"""Keeps a mirror's objects from piling up.

The mirror of a checkout links to each of its object files, and would so keep every pack that `git gc` has replaced.
A file that the checkout still has is called a *twin* here: it costs no disk, and is left alone.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from airside_daemon.worktrees import packs
from airside_daemon.worktrees.adoption import adopt, object_files
from airside_daemon.worktrees.folder import lock_across_daemons
from airside_daemon.worktrees.git import lines
from airside_daemon.worktrees.mirror_git import Mirror
from airside_protocol.limits import MIB

_GRACE_SECONDS = 3600
"""An object is written before a record or a ref names it."""
_RECHECK_SECONDS = 7 * 86_400
_MOST_FILES = 1000
_RESIDUE, _LIVE = "residue", "live"
"""How the packs are named that `shed` and `prune` write."""


def _is_replaced(name: str) -> bool:
    return name.endswith(".idx") and not name.startswith((f"pack/{_RESIDUE}-", f"pack/{_LIVE}-"))


def has_replaced_packs(mirror: Mirror, source: Path) -> bool:
    return any(map(_is_replaced, object_files(mirror.cwd / "objects", "pack") - object_files(source, "pack")))


async def shed(mirror: Mirror, source: Path) -> None:
    """Replace the packs that the checkout no longer has by one pack of what is only in them. No object is lost."""
    objects = mirror.cwd / "objects"
    async with lock_across_daemons(objects):
        replaced = set(filter(_is_replaced, object_files(objects, "pack") - object_files(source, "pack")))
        await adopt(source, objects)
        if replaced:
            indexes = [name for name in object_files(objects, "pack") if name.endswith(".idx")]
            listing = lines(("" if name in replaced else "^") + _pack_name(name) for name in indexes)
            await packs.pack(mirror, listing, objects / "pack" / _RESIDUE, "--stdin-packs", packs.QUICKLY)
            _delete(objects, replaced)
        await mirror("prune-packed", "-q")


async def prune(mirror: Mirror, source: Path | None, roots: Callable[[], Awaitable[set[str]]]) -> None:
    """Delete the objects that neither `roots` nor any new object reaches, once there are enough to be worth it."""
    objects = mirror.cwd / "objects"
    async with lock_across_daemons(objects):
        own = await asyncio.to_thread(_own_files, objects, source)
        if source:
            await adopt(source, objects)
        old = {name for name, written in own.items() if time.time() - written > _GRACE_SECONDS}
        if not _is_worth_pruning(objects, {name: own[name] for name in old}):
            return
        wanted = await roots()
        recent = [each for name in own.keys() - old for each in await _ids_in(mirror, objects / name)]
        staying = [name for name in object_files(objects, "pack") - old if name.endswith(".idx")]
        options = [f"--keep-pack={_pack_name(name)}" for name in staying]
        written = await packs.pack_reachable(mirror, [*wanted, *recent], objects / "pack" / _LIVE, *options)
        fresh = {f"pack/{file.name}" for file in written}
        # What was written meanwhile may rest on an object that nothing reached before.
        is_quiet = await roots() <= wanted
        now = _own_files(objects, source)
        if is_quiet and all(own.get(name) == now[name] for name in now.keys() - fresh):
            _delete(objects, old - fresh)
            for file in written:
                file.touch()
        else:
            _delete(objects, {name for name in fresh - own.keys() if name.endswith(".idx")})


def _own_files(objects: Path, source: Path | None) -> dict[str, float]:
    """Return the loose objects and pack indexes that are no twins, each with when git last wrote or reused it."""
    names = object_files(objects) - (object_files(source) if source else set())
    return {name: _content(objects / name).stat().st_mtime for name in names if Path(name).suffix in ("", ".idx")}


def _content(file: Path) -> Path:
    return file.with_suffix(".pack") if file.suffix == ".idx" else file


def _pack_name(index: str) -> str:
    return _content(Path(index)).name


def _is_worth_pruning(objects: Path, old: dict[str, float]) -> bool:
    sizes = {name: _content(objects / name).stat().st_size for name in old}
    live = [name for name in old if name.startswith(f"pack/{_LIVE}-")]
    live_size = sum(sizes[name] for name in live)
    return (
        len(old) > _MOST_FILES
        or sum(sizes.values()) - live_size > max(MIB, live_size / 4)
        or any(time.time() - old[name] > _RECHECK_SECONDS for name in live)
    )


async def _ids_in(mirror: Mirror, file: Path) -> list[str]:
    if file.suffix != ".idx":
        return [file.parent.name + file.name]
    with file.open("rb") as index:
        return [line.split()[1] for line in (await mirror("show-index", stdin=index)).splitlines()]


def _delete(objects: Path, names: set[str]) -> None:
    for file in (objects / name for name in names):
        file.unlink()
        if file.suffix == ".idx":
            for suffix in (".pack", ".promisor", ".rev", ".bitmap", ".mtimes"):
                file.with_suffix(suffix).unlink(missing_ok=True)

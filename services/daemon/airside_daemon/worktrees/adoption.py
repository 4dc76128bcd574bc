"""Brings a checkout's objects into its mirror."""

import asyncio
import contextlib
import os
import re
import shutil
import time
from pathlib import Path

_OBJECT_FILE = re.compile(r"[0-9a-f]+|[a-z]+-[0-9a-f]+\.(pack|idx|promisor)")
_COARSEST_CLOCK_NS = 2_000_000_000
"""A folder that changed more recently could change again without its time showing it."""

_adopted: dict[tuple[str, str], tuple[int, int]] = {}
"""For a folder of objects and its twin in a mirror: the time of each when the twin was last seen to lack nothing."""


def _times(folders: tuple[str, str]) -> tuple[int, int] | None:
    try:
        return os.stat(folders[0]).st_mtime_ns, os.stat(folders[1]).st_mtime_ns  # noqa: PTH116 (runs 256 times)
    except FileNotFoundError:
        return None


async def adopt(source: Path, destination: Path) -> None:
    if changed := _changed_folders(source, destination):
        await asyncio.to_thread(_adopt_objects, changed)


def _changed_folders(source: Path, destination: Path) -> list[tuple[str, str]]:
    names = sorted(name for name in os.listdir(source) if len(name) == 2 or name == "pack")  # noqa: PTH208
    theirs, ours = str(source), str(destination)
    pairs = ((f"{theirs}/{name}", f"{ours}/{name}") for name in names)
    changed = [pair for pair in pairs if _adopted.get(pair, ()) != _times(pair)]
    if changed:
        changed.append((f"{theirs}/pack", f"{ours}/pack"))
    for lender in _lenders(source):
        changed += _changed_folders(lender, destination)
    return changed


def _lenders(objects: Path) -> list[Path]:
    listing = objects / "info/alternates"
    names = listing.read_text().splitlines() if listing.exists() else []
    return [objects / name for name in names if name and (objects / name).is_dir()]


def object_files(objects: Path, folders: str = "*") -> set[str]:
    """Return the packs and loose objects in an object folder and in those that it borrows, by relative name."""
    files = (file for file in objects.glob(f"{folders}/*") if _OBJECT_FILE.fullmatch(file.name))
    own = {f"{file.parent.name}/{file.name}" for file in files if re.fullmatch("..|pack", file.parent.name)}
    return own.union(*(object_files(lender, folders) for lender in _lenders(objects)))


def _adopt_objects(folders: list[tuple[str, str]]) -> None:
    """Hard-link the object files that the mirror lacks, so that it outlives any `git gc` of the checkout."""
    for theirs, ours in folders:
        with contextlib.suppress(FileExistsError):
            os.mkdir(ours)  # noqa: PTH102
        times, settled = _times((theirs, ours)), time.time_ns() - _COARSEST_CLOCK_NS
        with contextlib.suppress(FileNotFoundError):  # packed meanwhile, and packs come last
            for name in sorted(set(os.listdir(theirs)) - set(os.listdir(ours)), reverse=True):  # noqa: PTH208
                if _OBJECT_FILE.fullmatch(name):
                    link_or_copy(f"{theirs}/{name}", f"{ours}/{name}")
        if times and times[0] < settled:
            _adopted[theirs, ours] = times


def link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except (FileExistsError, FileNotFoundError):
        return
    except OSError:
        draft = f"{destination}.{os.urandom(4).hex()}.draft"
        Path(shutil.copyfile(source, draft)).replace(destination)

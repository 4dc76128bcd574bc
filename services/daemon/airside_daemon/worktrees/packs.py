"""Writes packs from a mirror, each with exactly the objects that some commits reach."""

import contextlib
import os
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import IO

from airside_daemon.worktrees.git import lines
from airside_daemon.worktrees.mirror_git import Mirror
from airside_protocol.limits import MIB

REACHABLE = ("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
"""Lists what the revisions on its input reach, and fetches nothing that a partial clone lacks."""
QUICKLY = "--window=0"
"""Reuses the deltas that exist, and looks for no new ones."""


async def pack_reachable(mirror: Mirror, revisions: Iterable[str], prefix: Path, *options: str) -> list[Path]:
    """Pack what `revisions` reach, leaving out what those that start with ^ do. Return the new files."""
    with tempfile.TemporaryFile(dir=prefix.parent, buffering=0) as listing:
        await mirror(*REACHABLE, stdin=lines(revisions), stdout=listing)
        if not listing.tell():
            return []
        listing.seek(0)
        return await pack(mirror, listing, prefix, *options)


async def link_or_pack_reachable(mirror: Mirror, revisions: Iterable[str], prefix: Path) -> list[Path]:
    """Do as `pack_reachable`, but link the mirror's largest pack if all of it is reached, as a fresh clone's is."""
    with tempfile.TemporaryFile(dir=prefix.parent, buffering=0) as listing:
        await mirror(*REACHABLE, stdin=lines(revisions), stdout=listing)
        listing.seek(0)
        reached = sum(chunk.count(b"\n") for chunk in iter(partial(listing.read, MIB), b""))
        with contextlib.suppress(FileNotFoundError):  # the mirror was compacted meanwhile
            mirrored = (index.with_suffix(".pack") for index in mirror.cwd.glob("objects/pack/*.idx"))
            largest = max(mirrored, key=lambda file: file.stat().st_size, default=None)
            if largest and _object_count([largest]) <= reached:
                listing.seek(0)
                rest = await pack(mirror, listing, prefix, QUICKLY, "--non-empty", f"--keep-pack={largest.name}")
                if _object_count([largest, *rest]) == reached:
                    for file in (largest, largest.with_suffix(".idx")):
                        with contextlib.suppress(FileExistsError):
                            os.link(file, prefix.with_name(file.name))
                    return [*_files_of(mirror, prefix.with_name(largest.stem)), *rest]
        listing.seek(0)
        return await pack(mirror, listing, prefix, QUICKLY, "--non-empty")


def _object_count(files: list[Path]) -> int:
    count = 0
    for file in files:
        if file.suffix == ".pack":
            with file.open("rb") as content:
                count += int.from_bytes(content.read(12)[8:])
    return count


async def pack(mirror: Mirror, listing: bytes | IO[bytes], prefix: Path, *options: str) -> list[Path]:
    """Write the listed objects as `<prefix>-<hash>.pack`, and return the new files."""
    hashes = await mirror(
        "pack-objects", "-q", "--compression=1", "--delta-base-offset", *options, str(prefix), stdin=listing
    )
    return [file for each in hashes.split() for file in _files_of(mirror, Path(f"{prefix}-{each}"))]


def _files_of(mirror: Mirror, stem: Path) -> list[Path]:
    """Return a pack's files with the index last, since git finds a pack by that. A partial clone's is marked so."""
    files = [stem.with_suffix(".pack"), stem.with_suffix(".idx")]
    if mirror.is_partial:  # tells git that what the pack's objects name may be missing
        stem.with_suffix(".promisor").touch()
        files.insert(0, stem.with_suffix(".promisor"))
    return files

"""Writes packs from a mirror, each with exactly the objects that some commits reach."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from airside_daemon.worktrees.git import lines
from airside_daemon.worktrees.mirror_git import Mirror

REACHABLE = ("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
"""Lists what the revisions on its input reach, and fetches nothing that a partial clone lacks."""
QUICKLY = "--window=0"
"""Reuses the deltas that exist, and looks for no new ones."""


async def pack_reachable(mirror: Mirror, revisions: Iterable[str], prefix: Path, *options: str) -> list[Path]:
    """Pack what `revisions` reach, leaving out what those that start with ^ do. Return the new files."""
    with tempfile.TemporaryFile(dir=mirror.cwd, buffering=0) as listing:
        await mirror(*REACHABLE, stdin=lines(revisions), stdout=listing)
        if not listing.tell():
            return []
        listing.seek(0)
        return await pack(mirror, listing, prefix, *options)


async def pack(mirror: Mirror, listing: bytes | IO[bytes], prefix: Path, *options: str) -> list[Path]:
    """Write `<prefix>-<hash>.pack`, and return its files with the index last, since git finds a pack by that."""
    hashes = (await mirror("pack-objects", "-q", "--delta-base-offset", *options, str(prefix), stdin=listing)).split()
    suffixes = ("promisor", "pack", "idx") if mirror.is_partial else ("pack", "idx")
    files = [Path(f"{prefix}-{each}.{suffix}") for each in hashes for suffix in suffixes]
    for file in files:
        if file.suffix == ".promisor":  # tells git that what the pack's objects name may be missing
            file.touch()
    return files

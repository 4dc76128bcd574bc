"""Tells the markers of a conflict that was never resolved from those that a document or a test merely shows."""

import os
import re
from collections.abc import Collection

from airside_daemon.worktrees.git import Git

_BLOCK = re.compile(
    rb"^<{7} [^\n]*\n(?P<ours>(?:(?!<{7} |={7}\r?\n|\|{7} )[^\n]*\n)*+)(?:\|{7} (?:(?!={7}\r?\n)[^\n]*\n)*+)?"
    rb"={7}\r?\n(?P<theirs>(?:(?![<>]{7} )[^\n]*\n)*+)>{7} [^\n]*",
    re.M,
)


async def unresolved(
    mirror: Git, base: str, head: str, suspects: list[str], unmerged: Collection[str] = ()
) -> list[str]:
    """Return those of the files with added markers in which git wrote them. `unmerged` are known to be in conflict."""
    if not suspects:
        return []
    merges = (
        await mirror("rev-list", "--min-parents=2", "--max-parents=2", "--parents", head, f"^{base}")
    ).splitlines()
    written_by_git: dict[str, set[tuple[bytes, ...]]] = {}
    for _, *parents in map(str.split, merges):
        for path, blocks in (await _conflicts(mirror, parents, suspects)).items():
            written_by_git.setdefault(path, set()).update(blocks)
    found = []
    for path in suspects:
        before, after = await _read(mirror, base, path), await _read(mirror, head, path)
        added = _blocks(after) - _blocks(before)
        if added & written_by_git.get(path, set()) or (added and path in unmerged) or _encloses(added, before, after):
            found.append(path)
    return found


async def _read(mirror: Git, tree: str, path: str) -> bytes:
    return (await mirror.attempt("cat-file", "blob", f"{tree}:{path}")).stdout


def _blocks(text: bytes) -> set[tuple[bytes, ...]]:
    """Return the two sides of each marked block, in an order that does not depend on which was merged into which."""
    return {tuple(sorted(block.group("ours", "theirs"))) for block in _BLOCK.finditer(text)}


async def _conflicts(mirror: Git, parents: list[str], paths: list[str]) -> dict[str, set[tuple[bytes, ...]]]:
    """Merge two commits again, and return the blocks that this adds to each of these files."""
    done = await mirror.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *parents)
    tree, *conflicted = os.fsdecode(done.stdout).split("\0")
    found = {}
    for path in set(conflicted).intersection(paths):
        shown_before = [_blocks(await _read(mirror, parent, path)) for parent in parents]
        found[path] = _blocks(await _read(mirror, tree, path)).difference(*shown_before)
    return found


def _encloses(blocks: set[tuple[bytes, ...]], before: bytes, after: bytes) -> bool:
    """Say whether lines that the file had already are now one side of a block, as after a rebase or a stash."""
    before, after = (b"\n" + _BLOCK.sub(b"", text) + b"\n" for text in (before, after))
    sides = (b"\n" + side for block in blocks for side in block if side.strip())
    return any(before.count(side) > after.count(side) for side in sides)

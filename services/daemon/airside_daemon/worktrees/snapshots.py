"""Turns a member's staged, unstaged and untracked work into one commit in the mirror, only reading their checkout."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from airside_daemon.worktrees.git import Git, identity, listed, quoted
from airside_daemon.worktrees.origins import Checkout
from airside_protocol.failures import AttemptFailed
from airside_protocol.limits import MIB

UNTRACKED_FILES = 2000
UNTRACKED_BYTES = 200 * MIB
SNAPSHOT_EMAIL = "snapshot@airside.invalid"
_MESSAGE = (
    "Snapshot uncommitted work\n\nThe working directory as the task found it. Airside never merges or pushes this."
)
_OPERATIONS = {
    "rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert",
}  # fmt: skip
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


def refuse_if_too_much(checkout: Path, paths: list[str], kind: str, remedy: str) -> None:
    sizes: dict[str, int] = {}
    counts: dict[str, int] = {}
    for path in paths:
        top = "".join(path.partition("/")[:2])
        counts[top] = counts.get(top, 0) + 1
        if len(paths) <= UNTRACKED_FILES:
            with contextlib.suppress(FileNotFoundError):
                sizes[path] = (checkout / path).lstat().st_size
    if len(paths) > UNTRACKED_FILES:
        excess = f"{len(paths):,} {kind} files, past the limit of {UNTRACKED_FILES:,}"
        biggest = [f"{top} ({counts[top]:,} files)" for top in sorted(counts, key=lambda top: -counts[top])[:3]]
    elif sum(sizes.values()) > UNTRACKED_BYTES:
        excess = f"{sum(sizes.values()) // MIB:,} MiB of {kind} files, past the limit of {UNTRACKED_BYTES // MIB} MiB"
        biggest = [f"{path} ({sizes[path] // MIB:,} MiB)" for path in sorted(sizes, key=lambda path: -sizes[path])[:3]]
    else:
        return
    raise AttemptFailed("prepare_failed", f"{checkout} has {excess}. The biggest: {listed(biggest)}. {remedy}")


async def listed_files(checkout: Checkout, patterns: list[str]) -> list[str]:
    """The files outside version control that the repository's settings ask to have copied in."""
    if not patterns or checkout.bare:
        return []
    paths = await checkout.git.paths("ls-files", "--others", "--", *(pattern.lstrip("/") for pattern in patterns))
    refuse_if_too_much(checkout.path, paths, "listed ignored", "List fewer, and let the setup command make the rest.")
    return [path for path in paths if not path.endswith("/")]


async def take_snapshot(checkout: Checkout, base: str, withheld: list[str], notes: list[str]) -> str | None:
    """None if the working directory is just as `base` has it."""
    if checkout.bare:
        return None
    entries = await checkout.status()
    changed: list[str] = []
    deleted: list[str] = []
    untracked: list[str] = []
    unmerged: list[str] = []
    nested: list[str] = []
    for entry in entries:
        if entry[0] not in _FIELDS_BEFORE_PATH:
            continue
        *fields, path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])
        if fields[0] == "u":
            unmerged.append(path)
        elif fields[0] == "?":
            (nested if path.endswith("/") else untracked).append(path)
        elif fields[1][1] != ".":
            (deleted if fields[1][1] == "D" else changed).append(path)
            if fields[2][0] == "S" and fields[2][2:] != "..":
                nested.append(path)

    operation = next((name for sign, name in _OPERATIONS.items() if (checkout.git_dir / sign).exists()), None)
    if unmerged:
        raise AttemptFailed(
            "prepare_failed",
            f"{checkout.path} has unresolved conflicts from a {operation or 'merge'} in {listed(unmerged)}. "
            "Resolve them or abort it.",
        )
    if operation:
        notes.append(f"A {operation} is under way in {checkout.path}; the agent starts from the files as they are now.")
    if nested:
        notes.append(f"Uncommitted work in submodules and nested repositories is left out: {listed(nested)}.")
    if not entries:
        return None
    untracked = sorted(set(untracked) - set(withheld))
    refuse_if_too_much(checkout.path, untracked, "untracked", "Commit them, or add them to .gitignore.")

    with tempfile.TemporaryDirectory(dir=checkout.mirror.cwd) as scratch:
        index = f"{scratch}/index"
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(checkout.git_dir / "index", index)
        git = checkout.reading_files.using(GIT_INDEX_FILE=index, GIT_OBJECT_DIRECTORY=str(checkout.objects))
        git = git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(checkout.common_dir / "objects"))
        await _update_index(git, deleted, "--force-remove")
        await _update_index(git, changed + untracked, "--add", "--remove", "--replace")
        tree = await git("write-tree")
    author = identity("AUTHOR", "Airside", SNAPSHOT_EMAIL)
    return await checkout.mirror.using(None, **author).commit(tree, [base], _MESSAGE)


async def _update_index(git: Git, paths: list[str], *options: str) -> None:
    if paths:
        await git("update-index", *options, "-z", "--stdin", stdin=os.fsencode("\0".join(paths) + "\0"))

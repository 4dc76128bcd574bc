"""Understands what git refuses as unsafe: some file names, and the objects that its fsck rejects."""

import re
from pathlib import Path
from typing import NamedTuple

from airside_daemon.worktrees.git import Git, GitFailed

_UNSEEN_ON_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_GIT_FOLDER = re.compile(r"(^|\\)(\.git|git~1)[. ]*($|[:\\])", re.I)
_COMPLAINT = re.compile(r"error: object (?P<object>[0-9a-f]{40,64}): (?P<check>[a-z]+[A-Z]\w+): ")


class Rejection(NamedTuple):
    object: str
    check: str
    """The name of the fsck check that failed, such as `gitmodulesUrl`."""


def rejection_in(error: GitFailed) -> Rejection | None:
    """Return what fsck held against a pack, or None if git failed for another reason."""
    found = _COMPLAINT.search(error.reason)
    return Rejection(found["object"], found["check"]) if found else None


async def paths_of(git: Git, tree: str, blob: str) -> list[str]:
    """Return where a tree or a commit holds this content."""
    entries = (entry.partition("\t") for entry in await git.paths("ls-tree", "-r", tree))
    return [path for summary, _, path in entries if summary.endswith(blob) and "git" in path.rpartition("/")[2].lower()]


def is_forbidden_name(root: Path | None, path: str) -> bool:
    """Say whether some file system would take the name for `.git`, or it is a link named `.gitmodules`."""
    name = _UNSEEN_ON_MACOS.sub("", path.rpartition("/")[2])
    return bool(_GIT_FOLDER.search(name)) or (name.lower() == ".gitmodules" and Path(f"{root}/{path}").is_symlink())

"""Reads which files of a worktree changed, and brings its index in line with them."""

import os
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from airside_daemon.worktrees.git import Git, GitFailed
from airside_daemon.worktrees.sieve import Sieve


class BrokenGitFolder(GitFailed):
    """The worktree's `.git` is missing, unreadable or another repository's."""


@dataclass
class Status:
    """What `git status` says. A path may be in several of the lists."""

    written: list[str] = field(default_factory=list)
    """The files that differ from the index."""
    deleted: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    """The files that HEAD lacks, staged or not."""
    staged: list[str] = field(default_factory=list)
    """Those of the new files that are in the index."""
    unmerged: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """Files, and folders that are ignored whole."""
    nested: list[str] = field(default_factory=list)
    """New folders that hold a repository of their own, into which git has not looked."""


async def read_status(git: Git) -> Status:
    options = ("-z", "--porcelain", "--untracked-files=all", "--ignored=matching", "--no-renames")
    done = await git.attempt("status", *options)
    if done.returncode:
        raise BrokenGitFolder(f"`git status` failed in {git.cwd}", done.stderr)
    status = Status()
    for entry in os.fsdecode(done.stdout).split("\0")[:-1]:
        code, path = entry[:2], entry[3:].removesuffix("/")
        if code == "!!":
            status.ignored.append(path)
        elif entry.endswith("/"):
            status.nested.append(path)
        elif code == "??":
            status.new.append(path)
            status.written.append(path)
        elif "U" in code or code in ("AA", "DD"):
            status.unmerged.append(path)
            status.written.append(path)
        elif code[1] == "D" or _is_whiteout(f"{git.cwd}/{path}"):
            status.deleted.append(path)
        else:
            status.written += [path] * (code[1] != " ")
            status.staged += [path] * ("A" in code)
    status.new += status.staged
    return status


def _is_whiteout(path: str) -> bool:
    """An overlay marks a deleted file with a character device."""
    try:
        return stat.S_ISCHR(os.lstat(path).st_mode)
    except OSError:
        return False


async def open_nested_repositories(git: Git, status: Status, sieve: Sieve, any_object: str) -> Status:
    """Return the status with the files of nested repositories, which git would add as dangling links.

    Git looks into such a folder once the index has an entry there. The entry has no file, so it is staged as deleted.
    """
    opened: set[str] = set()
    while closed := {path for path in status.nested if not sieve.verdict(path)} - opened:
        entries = (f"100644 {any_object}\t{path}/.airside" for path in closed)
        await git("update-index", "-z", "--index-info", stdin=terminated(entries))
        opened |= closed
        status = await read_status(git)
    return status


async def update_index(git: Git, add: Collection[str] = (), remove: Collection[str] = ()) -> None:
    """Name each file, since `git add --all` would store again every one that is as new as the index."""
    if remove:
        await git("update-index", "-z", "--force-remove", "--stdin", stdin=terminated(remove))
    if add:
        await git("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=terminated(add))


def terminated(lines: Iterable[str], end: str = "\0") -> bytes:
    return os.fsencode("".join(line + end for line in lines))

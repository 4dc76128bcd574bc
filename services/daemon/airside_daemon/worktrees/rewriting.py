"""Reads the commits that an agent made, and makes them again without the files that must stay out of history."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass, field

from airside_daemon.worktrees.products import PROGRAM_STARTS
from airside_daemon.worktrees.shell import ShellGit
from airside_daemon.worktrees.staging import terminated, update_index

_SCRATCH_INDEX = "rewriting-index"
_MOST_PROGRAMS = 20


@dataclass
class NewCommits:
    """The agent's commits that the mirror does not have yet."""

    parents: dict[str, list[str]] = field(default_factory=dict)
    """By commit, the oldest first."""
    added: set[str] = field(default_factory=set)
    """Every file that one of them added, even if a later one removed it."""
    programs: set[str] = field(default_factory=set)
    """The compiled programs among the added files that are no longer on the disk to be looked at."""


async def new_commits(git: ShellGit, tips: Collection[str], given: bytes) -> NewCommits:
    """Describe the commits under `tips`, leaving out those under the `^<id>` lines of `given`."""
    options = ("--reverse", "--topo-order", "--parents", "--ignore-missing", "--stdin")
    listing = await git("rev-list", *options, stdin=terminated(tips, "\n") + given) if tips else ""
    commits = NewCommits({commit: parents for commit, *parents in map(str.split, listing.splitlines())})
    if not commits.parents:
        return commits
    each_commit = ("-z", "-r", "-c", "--root", "--no-commit-id", "--stdin")
    fields = (await git("diff-tree", *each_commit, stdin=terminated(commits.parents, "\n"))).split("\0")
    executables = {}
    for summary, path in zip(fields[::2], fields[1::2], strict=False):
        *modes_and_blobs, change = summary.split()
        if set(change) == {"A"}:
            commits.added.add(path)
            if "100755" in modes_and_blobs and not (git.cwd / path).exists():
                executables[path] = modes_and_blobs[-1]
    for path in sorted(executables, key=len)[:_MOST_PROGRAMS]:
        start = await git.shell.run(f"git cat-file blob {shlex.quote(executables[path])} | head -c 4")
        if start.stdout in PROGRAM_STARTS:
            commits.programs.add(path)
    return commits


async def without(git: ShellGit, commits: NewCommits, paths: Collection[str]) -> dict[str, str]:
    """Make each commit again without these files, and return its new id by its old one.

    Authors, dates and messages stay. A commit that changed nothing else gives way to its parent.
    """
    await git.remove(_SCRATCH_INDEX, f"{_SCRATCH_INDEX}.lock")
    scratch, renamed = git.with_index(_SCRATCH_INDEX), dict[str, str]()
    for commit, old_parents in commits.parents.items():
        await scratch("read-tree", commit)
        await update_index(scratch, remove=paths)
        tree = await scratch("write-tree")
        parents = list(dict.fromkeys(renamed.get(parent, parent) for parent in old_parents))
        headers, _, message = (await git.output("cat-file", "commit", commit)).partition(b"\n\n")
        if parents == old_parents and headers.startswith(f"tree {tree}".encode()):
            continue
        if len(parents) == 1 and tree == await git("rev-parse", f"{parents[0]}^{{tree}}"):
            renamed[commit] = parents[0]
            continue
        people = [
            line + b"\n" for line in headers.split(b"\n") if line.startswith((b"author ", b"committer ", b"encoding "))
        ]
        links = terminated([f"tree {tree}", *(f"parent {parent}" for parent in parents)], "\n")
        text = b"".join([links, *people, b"\n", message])
        renamed[commit] = await git("hash-object", "-t", "commit", "-w", "--literally", "--stdin", stdin=text)
    await git.remove(_SCRATCH_INDEX)
    return renamed

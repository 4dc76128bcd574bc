"""Tells the agent's work apart from what it was given, and replays it elsewhere. No worktree is involved."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from airside_daemon.worktrees import diffs
from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.git import AIRSIDE_EMAIL, Git, GitFailed, identity
from airside_daemon.worktrees.snapshots import SNAPSHOT_EMAIL

_EPOCH = "@0 +0000"
_SQUASH_CANDIDATES = 20


class Combined(NamedTuple):
    tree: str
    conflicts: list[str]


class Conflicts(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def _timeless(git: Git) -> Git:
    """Makes the same commit each time that it is given the same content."""
    stamp = identity("AUTHOR", "Airside", AIRSIDE_EMAIL, _EPOCH) | identity(
        "COMMITTER", "Airside", AIRSIDE_EMAIL, _EPOCH
    )
    return git.using(None, **stamp)


async def empty_commit(mirror: Git) -> str:
    """The base in a repository that has no commits yet."""
    return await _timeless(mirror).commit(await mirror("mktree"), [], "Start the repository")


async def split_start(mirror: Git, start: str) -> tuple[str, str | None]:
    """The clean base and the snapshot, if any, behind the commit that a session started from."""
    email, _, parent = (await mirror("log", "-1", "--no-show-signature", "--format=%ae %P", start)).partition(" ")
    return (parent, start) if email == SNAPSHOT_EMAIL else (start, None)


async def combine(mirror: Git, base: str, ours: str, theirs: str) -> Combined:
    """A three-way merge of any three commits. Git before 2.40 finds the base itself, so they are re-parented."""
    git = _timeless(mirror)
    root = await git.commit(f"{base}^{{tree}}", [], "base")
    sides = [await git.commit(f"{side}^{{tree}}", [root], side) for side in (ours, theirs)]
    done = await git.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
    if done.returncode > 1 or not done.stdout:
        raise GitFailed("Combining branches failed (it needs git 2.38 or newer)", done.stderr)
    tree, *conflicts = filter(None, os.fsdecode(done.stdout).split("\0"))
    return Combined(tree, conflicts or ["a renamed folder"] * done.returncode)


@dataclass(frozen=True)
class Work:
    """What a branch adds to its base, its snapshot and whatever it has merged from its target."""

    mirror: Git
    record: Record
    target_tip: str

    async def fork(self, commit: str) -> str:
        """The newest commit under `commit` that is neither the agent's nor uncommitted."""
        base = self.record.base
        if self.target_tip == base:
            return base
        return (await self.mirror.attempt("merge-base", commit, self.target_tip, base)).stdout.decode().strip() or base

    async def given(self, commit: str) -> str:
        """A commit with everything in `commit` but the agent's work."""
        fork = await self.fork(commit)
        if not self.record.snapshot:
            return fork
        if fork == self.record.base:
            return self.record.snapshot
        tree, _ = await combine(self.mirror, self.record.base, fork, self.record.snapshot)
        return await _timeless(self.mirror).commit(tree, [fork], "given")

    async def diff(self, head: str) -> diffs.Diff:
        return await diffs.diff(self.mirror, await self.given(head), head)

    async def applied_to(self, onto: str, commit: str) -> Combined:
        return await combine(self.mirror, await self.given(commit), onto, commit)

    async def replay(self, head: str, onto: str) -> str:
        """The agent's commits on top of `onto`. One that does not apply by itself is folded into the next."""
        fields = "--format=%H%n%an%n%ae%n%ad%n%cn%n%ce%n%cd%n%B"
        others = [f"^{commit}" for commit in (self.record.start, self.target_tip)]
        log = await self.mirror.paths(
            "log", "--reverse", "--first-parent", "--no-show-signature", "--date=raw", fields, head, *others
        )
        tip, tip_tree = onto, await self.mirror("rev-parse", f"{onto}^{{tree}}")
        messages: list[str] = []
        conflicts: list[str] = []
        for entry in log:
            commit, *people, message = entry.split("\n", 7)
            tree, conflicts = await self.applied_to(onto, commit)
            messages.append(message)
            if conflicts:
                continue
            if tree != tip_tree:
                stamp = identity("AUTHOR", *people[:3]) | identity("COMMITTER", *people[3:])
                tip, tip_tree = await self.mirror.using(None, **stamp).commit(tree, [tip], "\n".join(messages)), tree
            messages = []
        if conflicts:
            raise Conflicts(conflicts)
        return tip

    async def is_merged(self, head: str) -> bool:
        """Whether the target has all of the work, by a merge, a rebase or a squash."""
        if head == self.record.merged:
            return True
        if head == self.record.start or self.target_tip == self.record.base:
            return False
        if await self.mirror.is_ancestor(head, self.target_tip):
            return True
        given = await self.given(head)
        paths = await self.mirror.paths("diff-tree", "-r", "--name-only", given, head)
        if not paths:
            return False
        # The target may have changed the same lines again since the squash, so its earlier commits are tried too.
        touching = await self.mirror.using(GIT_LITERAL_PATHSPECS="1")(
            "log", "--first-parent", "--no-show-signature", "--format=%H %T",
            self.target_tip, f"^{await self.fork(head)}", "--", *paths[:100],
        )  # fmt: skip
        for commit, tree in (line.split() for line in touching.splitlines()[:_SQUASH_CANDIDATES]):
            if await combine(self.mirror, given, commit, head) == (tree, []):
                return True
        return False

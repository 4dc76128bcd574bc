"""Turns what an agent left in its worktree into commits in the mirror. This decides whether work is kept.

`Save.run` lists the steps. The worktree's branch moves only once the mirror has accepted the commits, so a save that
fails can be tried again.
"""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from airside_daemon.worktrees import rewriting, staging
from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.git import Git, GitFailed
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.lending import given_file
from airside_daemon.worktrees.products import Files
from airside_daemon.worktrees.refs import HEADS
from airside_daemon.worktrees.rejections import paths_of, rejection_in
from airside_daemon.worktrees.rewriting import NewCommits
from airside_daemon.worktrees.shell import ShellGit
from airside_daemon.worktrees.sieve import Sieve
from airside_daemon.worktrees.staging import BrokenGitFolder, Status, terminated
from airside_protocol.reports import LeftOutReason

_PEEK_INDEX = "checkpoint-index"
_UNFINISHED_OPERATIONS = ("MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")
_UNSENT_IN_SUBMODULE = "git status --porcelain; git rev-list -1 HEAD --not --remotes --glob=refs/airside"


@dataclass
class Saved:
    """What a save did. Paths are relative to the worktree."""

    head: str = ""
    left_out: dict[str, LeftOutReason] = field(default_factory=dict)
    """By topmost path."""
    source: set[str] = field(default_factory=set)
    """The files that are on the branch. It is complete only if something was left out."""
    unmerged: list[str] = field(default_factory=list)
    """The files that a rebase, a cherry-pick or a stash left in conflict."""
    cleaned: list[str] = field(default_factory=list)
    """The left-out paths that were taken out of the agent's own commits."""
    withheld: bool = False
    """Whether the agent's commits were folded into one, to drop a file that was copied in."""
    rejected_for: str | None = None
    """The fsck check for which the agent's commits were folded into one."""
    stray: bool = False
    """Whether a stash, another branch or a submodule holds work that is not delivered."""


class Position(NamedTuple):
    """Where the agent left git."""

    head: str
    head_tree: str | None
    """HEAD's tree, if it is known."""
    branch_tip: str
    """The tip of the session's branch, which HEAD may have left."""
    merge_head: str | None
    on_branch: bool

    @property
    def tips(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.head, self.branch_tip, self.merge_head))))


@dataclass
class Save:
    """One save of one worktree. `git` runs in the agent's sandbox, and `mirror` outside it."""

    git: ShellGit
    mirror: Git
    record: Record
    ledger: Ledger
    message: str
    peek: bool
    take: Sequence[str]
    saved: Saved = field(default_factory=Saved)

    async def run(self) -> Saved:
        await self._claim_index()
        found = await self._find_position()
        commits = await rewriting.new_commits(self.git, set(found.tips) - {self.record.head}, self._given)

        unwanted = await self._stage_the_work(commits, merging=bool(found.merge_head))
        position = await self._clean_history(found, commits, unwanted)
        head = await self._commit_the_rest(position)
        if not position.on_branch:
            head = await self._join_the_branch(head, position.branch_tip)
        if commits.added.intersection(self.record.copied):
            head, self.saved.withheld = await self._fold(head), True
        self.saved.head = await self._send_to_mirror(head)

        if not self.peek:
            await self._return_to_branch(found, self.saved.head)
            self.saved.stray = await self._holds_other_work([*found.tips, self.saved.head])
        return self.saved

    @property
    def _given(self) -> bytes:
        """The history that is not new work of the agent's, as lines for `git rev-list --stdin`."""
        return _excluding(self.record.head, self.record.target_tip) + given_file(self.record).read_bytes()

    async def _claim_index(self) -> None:
        """Clear the locks that a killed git left. A peek works on a copy of the index instead."""
        if self.peek:
            await self.git.remove(f"{_PEEK_INDEX}.lock")
            await self.git.shell.run(f"cp -p .git/index .git/{_PEEK_INDEX} || rm -f .git/{_PEEK_INDEX}")
            self.git = self.git.with_index(_PEEK_INDEX)
        else:
            await self.git.remove("index.lock", "HEAD.lock", f"{HEADS}{self.record.branch}.lock")

    async def _find_position(self) -> Position:
        """Read where HEAD and the branch are. Raise `BrokenGitFolder` if this is not the repository that was made."""
        git, record = self.git, self.record
        names = [record.head, record.target_tip, "HEAD", "HEAD^{tree}", HEADS + record.branch, "MERGE_HEAD"]
        done = await git.attempt("cat-file", "--batch-check=%(objectname)", stdin=terminated(names, "\n"))
        ids = [line if line.isalnum() else None for line in os.fsdecode(done.stdout).splitlines()]
        if len(ids) != len(names) or None in ids[:2]:
            raise BrokenGitFolder(f"git cannot use {git.cwd}", done.stderr or b"it lacks the branch's history")
        head, head_tree, branch_tip, merge_head = ids[2:]
        current = os.fsdecode((await git.shell.run('read -r line <.git/HEAD && printf %s "$line"')).stdout)
        on_branch = head is not None and current == f"ref: {HEADS}{record.branch}"
        return Position(head or record.head, head_tree, branch_tip or record.head, merge_head, on_branch)

    async def _stage_the_work(self, commits: NewCommits, merging: bool) -> set[str]:
        """Bring the index to the agent's work and nothing else. Return the files that are left out."""
        saved, copied = self.saved, set(self.record.copied)
        status = await staging.read_status(self.git)
        sieve = await self._sieve(status, commits)
        status = await staging.open_nested_repositories(self.git, status, sieve, self.record.head)

        unwanted = set(copied)
        for path in {*status.new, *status.nested, *commits.added} - copied:
            if verdict := sieve.verdict(path):
                unwanted.add(path)
                saved.left_out.setdefault(*verdict)
        saved.cleaned = sorted({verdict[0] for path in commits.added - copied if (verdict := sieve.verdict(path))})
        for path in set(status.ignored) - copied:
            saved.left_out.setdefault(*(sieve.verdict(path) or (path, "ignored")))

        work = [path for path in status.written if path not in unwanted]
        in_index = unwanted.intersection([*copied, *status.staged, *commits.added])
        await staging.update_index(self.git, add=[*work, *self.take], remove=[*status.deleted, *in_index])
        saved.source = {*sieve.source, *work, *status.staged, *commits.added}
        saved.source -= {*unwanted, *status.ignored, *status.deleted}
        saved.source.update(self.take)
        saved.unmerged = [] if merging else status.unmerged
        return unwanted

    async def _sieve(self, status: Status, commits: NewCommits) -> Sieve:
        """Make the sieve for this worktree. What is already source is listed only if anything may be left out."""
        git, record = self.git, self.record
        files = Files([git.cwd], commits.added, commits.programs)
        sieve = Sieve(record, self.ledger, files)
        new = [*status.new, *commits.added]
        if not (status.ignored or status.nested or record.made or any(map(sieve.verdict, new))):
            return sieve
        tracked, delivered = await git.paths("ls-tree", "-r", "--name-only", record.target_tip), []
        if record.head != record.target_tip:
            added = ("-r", "--name-only", "--diff-filter=A", record.target_tip, record.head)
            delivered = await git.paths("diff-tree", *added)
        return Sieve(record, self.ledger, files, tracked, delivered)

    async def _clean_history(self, found: Position, commits: NewCommits, unwanted: set[str]) -> Position:
        """Take the left-out files out of the commits that the agent made. Return the position among the new ones."""
        if not self.saved.cleaned:
            return found
        renamed = await rewriting.without(self.git, commits, unwanted & commits.added)
        head, branch_tip = (renamed.get(tip, tip) for tip in (found.head, found.branch_tip))
        merge_head = found.merge_head and renamed.get(found.merge_head, found.merge_head)
        return Position(head, None, branch_tip, merge_head, found.on_branch)

    async def _commit_the_rest(self, position: Position) -> str:
        """Commit the index, unless HEAD has it all already. Return the commit."""
        tree, parents = await self.git("write-tree"), [position.head, *filter(None, [position.merge_head])]
        head_tree = position.head_tree or await self.git("rev-parse", f"{position.head}^{{tree}}")
        if tree == head_tree and not position.merge_head:
            return position.head
        return await self.git.commit(tree, parents, self.message)

    async def _join_the_branch(self, head: str, branch_tip: str) -> str:
        """For an agent that left its branch, return a commit with both what it did there and what it did since."""
        git = self.git
        if not await git("rev-list", "-1", "--ignore-missing", head, f"^{branch_tip}", "--stdin", stdin=self._given):
            await self._show(branch_tip)  # it only had a look at another commit
            return branch_tip
        if await git.is_ancestor(branch_tip, head):
            return head
        merged = await git.attempt("merge-tree", "--write-tree", branch_tip, head)
        if merged.returncode == 0:
            await self._show(merged.stdout.decode().strip())
        return await git.commit(await git("write-tree"), [head, branch_tip], self.message)

    async def _show(self, tree: str) -> None:
        """Bring the index, and the files unless this is a peek, to a tree that holds all of their work."""
        await self.git("read-tree", "--reset", *(() if self.peek else ("-u",)), tree)

    async def _fold(self, head: str) -> str:
        """Return one commit of the index in place of all the agent's new ones. A merge of the target stays one."""
        git, record = self.git, self.record
        tree, parents = await git("write-tree"), [record.head]
        merged = (await git.attempt("merge-base", head, record.target_tip)).stdout.decode().strip()
        if merged and not await git.is_ancestor(merged, record.head):
            parents.append(merged)
        elif tree == await git("rev-parse", f"{record.head}^{{tree}}"):
            return record.head
        return await git.commit(tree, parents, self.message)

    async def _send_to_mirror(self, head: str) -> str:
        """Have the mirror check and store the new commits, dropping what fsck rejects. Return the head that it took."""
        git, record = self.git, self.record
        seen, waived = set(), list[str]()
        while head != record.head:
            try:
                await self._send_pack(head, waived)
                break
            except GitFailed as error:
                if not (rejection := rejection_in(error)) or rejection in seen:
                    raise
                seen.add(rejection)
            if any([await paths_of(git, given, rejection.object) for given in (record.head, record.target_tip)]):
                waived.append(rejection.check)  # the repository had that file already
                continue
            if unsafe := await paths_of(git, head, rejection.object):
                await git("reset", "-q", record.head, "--", *unsafe)
                self.saved.left_out |= dict.fromkeys(unsafe, "rejected")
                self.saved.source -= set(unsafe)
            head, self.saved.rejected_for = await self._fold(head), rejection.check
        return head

    async def _send_pack(self, head: str, waived: list[str]) -> None:
        if not re.fullmatch("[0-9a-f]{40,64}", head):
            raise GitFailed("git gave no commit", b"its output was not understood")
        revisions = f"{head}\n".encode() + _excluding(self.record.head, self.record.target_tip)
        strict = "--strict=" + ",".join(f"{check}=ignore" for check in waived) if waived else "--strict"
        with tempfile.TemporaryFile(dir=self.mirror.cwd, buffering=0) as pack:
            await self.git("pack-objects", "-q", "--revs", "--stdout", stdin=revisions, stdout=pack)
            pack.seek(0)
            await self.mirror.unpack(pack, strict)

    async def _return_to_branch(self, found: Position, head: str) -> None:
        """Leave the worktree on its branch at `head`, with no merge or rebase under way."""
        branch = HEADS + self.record.branch
        if head != found.head or not found.on_branch:
            await self.git("update-ref", branch, head)
        if not found.on_branch:
            await self.git("symbolic-ref", "HEAD", branch)
        if found.merge_head or not found.on_branch:
            await self.git.remove(*_UNFINISHED_OPERATIONS)

    async def _holds_other_work(self, delivered: list[str]) -> bool:
        """Say whether a stash, another branch or a submodule has work that the delivered commits lack."""
        options = ("-1", "--ignore-missing", "--branches", "--glob=refs/stas[h]", "--stdin")
        other = await self.git.attempt("rev-list", *options, stdin=_excluding(*delivered) + self._given)
        if other.stdout or other.returncode:
            return True
        if not (self.git.cwd / ".gitmodules").exists():
            return False
        unsent = await self.git.attempt("submodule", "foreach", "-q", "--recursive", _UNSENT_IN_SUBMODULE)
        return bool(unsent.stdout or unsent.returncode)


def _excluding(*commits: str) -> bytes:
    return terminated((f"^{commit}" for commit in commits), "\n")

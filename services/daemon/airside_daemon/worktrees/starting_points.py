"""Decides which commit and branch a task starts from. It changes nothing but the mirror."""

import contextlib
from dataclasses import dataclass, field

from airside_daemon.worktrees import rewinds
from airside_daemon.worktrees.folder import Record, file_name
from airside_daemon.worktrees.git import listed
from airside_daemon.worktrees.history import Conflicts, Work, empty_commit, split_start
from airside_daemon.worktrees.origins import Checkout, Remote
from airside_daemon.worktrees.refs import CHECKPOINTS, Refs, owner_ref
from airside_daemon.worktrees.repo_settings import effective
from airside_daemon.worktrees.snapshots import listed_files, take_snapshot
from airside_protocol.briefs import Brief, RepoBrief
from airside_protocol.failures import AttemptFailed

_RENEWED = {
    "agent", "subject", "branch", "target", "target_tip", "base", "snapshot", "head",
    "delivered", "checkpoint", "merged", "published", "fenced", "withdrawn", "set_up",
}  # fmt: skip
"""The fields of a record that a new starting point replaces. The others describe the worktree, which stays."""


@dataclass
class StartingPoint:
    brief: Brief
    repo: RepoBrief
    name: str
    origin: Checkout | Remote
    refs: Refs
    notes: list[str]
    withheld: list[str] = field(default_factory=list)
    """The files that are copied in, and so stay out of the snapshot."""

    async def apply_settings(self, former: Record | None = None) -> None:
        """Complete `repo` from its `airside.toml`, and list the files that it asks to have copied in."""
        self.repo = await effective(self.repo, self.origin.mirror, await self._settings_commit(former))
        if self.brief.private:
            self.repo = self.repo.model_copy(update={"checkpoints": False})
        if isinstance(self.origin, Checkout):
            self.withheld = await listed_files(self.origin, self.repo.copy_ignored)

    @property
    def _checkpoint(self) -> str | None:
        return self.refs.tips.get(CHECKPOINTS + file_name(self.brief.session_id))

    def _owns(self, branch: str) -> bool:
        return owner_ref(file_name(self.brief.session_id), branch) in self.refs.tips

    def _record(self, branch: str, target: str | None, base: str, snapshot: str | None) -> Record:
        subject = " ".join(f"{self.brief.title} ({self.brief.issue})".split()) if self.brief.issue else self.brief.title
        if self.brief.private:  # its title is its first line, and its commits may be published later
            subject = ""
        return Record(
            repo=self.repo,
            name=self.name,
            agent=self.brief.agent.name,
            subject=subject or "Save the agent's work",
            branch=branch,
            target=target,
            target_tip=self.refs.branch(target) or base,
            base=base,
            snapshot=snapshot,
            head=snapshot or base,
        )

    def _target(self, former: str | None = None) -> str | None:
        if self.repo.base_branch and not self.refs.branch(self.repo.base_branch):
            raise AttemptFailed("prepare_failed", f"{self.repo.name} has no branch named {self.repo.base_branch}.")
        return self.repo.base_branch or (former if self.refs.branch(former) else self.refs.current)

    async def _settings_commit(self, former: Record | None) -> str | None:
        """Return the commit whose `airside.toml` counts: the target's tip, or its base if the target is an agent's."""
        if former and not (former.target or self.repo.base_branch):
            return former.target_tip
        target = self._target(former.target if former else None)
        commit = self.refs.branch(target) or self.refs.head
        if target and (start := self.refs.start_of(target)):
            commit, _ = await split_start(self.origin.mirror, start)
        return commit

    async def _fresh(self, branch: str, target: str | None) -> Record:
        base = self.refs.branch(target) or self.refs.head or await empty_commit(self.origin.mirror)
        snapshot = None
        if isinstance(self.origin, Checkout) and target == self.refs.current:
            snapshot = await take_snapshot(self.origin, base, self.withheld, self.notes)
        return self._record(branch, target, base, snapshot)

    async def _taken_up(self, source: str | None, head: str, branch: str, target: str | None) -> Record:
        """Work that was begun elsewhere, on the branch `source` if it had one."""
        mirror, refs = self.origin.mirror, self.refs
        start = refs.start_of(source) if source else None
        if not start:
            fork = await mirror.attempt("merge-base", head, refs.branch(target) or refs.head or head)
            start = fork.stdout.decode().strip() or await empty_commit(mirror)
        record = self._record(branch, target, *await split_start(mirror, start))
        record.head, record.delivered = head, refs.branch(branch)
        return record

    async def _handed_over(self, branch: str | None) -> str | None:
        """Return the tip of a branch to take over, with any commits that stayed in the mirror unpushed."""
        if (commit := self.repo.start_commit) and branch:
            is_here = not (
                await self.origin.mirror.offline.attempt("cat-file", "-e", f"{commit}^{{commit}}")
            ).returncode
            return commit if is_here else None
        pushed, held = self.refs.branch(branch), self.refs.held.get(branch or "")
        return held if held and (not pushed or await self.origin.mirror.is_ancestor(pushed, held)) else pushed

    async def first(self) -> Record:
        """For a session that is new, or new to this machine."""
        repo, refs, target = self.repo, self.refs, self._target()
        ours = self._owns(repo.branch)
        source = repo.branch if ours else repo.start_from
        branch = repo.branch if ours else refs.free_name(repo.branch)
        head = self._checkpoint or (refs.branch(source) if ours else await self._handed_over(source))
        if not head:
            if self.brief.resume_id or self.brief.summary or repo.start_from:
                self.notes.append(f"No earlier work on {repo.name} reached this machine, so it starts again.")
            return await self._fresh(refs.free_name(repo.branch), target)

        record = await self._taken_up(source, head, branch, target)
        record.checkpoint = self._checkpoint
        if await Work(self.origin.mirror, record, record.target_tip).is_merged(head):
            return await self._after_merge(source or branch, target)
        await self._leave_withdrawn(record, record)
        self.notes.append(f"Continuing from {'the last checkpoint' if self._checkpoint else source}.")
        return record

    async def continued(self, former: Record) -> Record:
        """For a follow-up, once the worktree's work is saved."""
        record = former.model_copy()
        record.target = self._target(former.target) if former.target or self.repo.base_branch else None
        record.target_tip = self.refs.branch(record.target) or former.target_tip
        await self._adopt_outside_commits(record)
        work = Work(self.origin.mirror, record, record.target_tip)
        source = self.repo.start_from
        if (handed := await self._handed_over(source)) and not await work.mirror.is_ancestor(handed, record.head):
            follows = await work.mirror.is_ancestor(record.head, handed)
            branch = record.branch if follows else self.refs.free_name(record.branch)
            fresh = await self._taken_up(source, handed, branch, record.target)
            await self._leave_withdrawn(fresh, fresh)
            self.notes.append(f"Continuing from {source}, on {branch}.")
        elif await work.is_merged(record.head):
            fresh = await self._after_merge(record.branch, record.target)
        elif (self.repo.snapshot, self.repo.base_branch) != (former.repo.snapshot, former.repo.base_branch):
            fresh = await self._fresh(record.branch, record.target)
            try:
                fresh.head = await Work(work.mirror, record, former.target_tip).replay(record.head, fresh.start)
            except Conflicts as conflicts:
                self.notes.append(f"The new starting point conflicts with the work in {listed(conflicts.paths)}, "
                                  "so the session keeps its old one.")  # fmt: skip
                await self._leave_withdrawn(record, former)
                return record
            fresh.delivered, fresh.published = record.delivered, record.published
            self.notes.append("The work so far was moved onto the new starting point.")
        else:
            if record.target_tip != former.target_tip or former.withdrawn or not self.refs.branch(former.target):
                await self._leave_withdrawn(record, former)
            return record
        return former.model_copy(update={name: value for name, value in fresh if name in _RENEWED})

    async def _leave_withdrawn(self, record: Record, former: Record) -> None:
        """Note a commit under the work that the repository no longer has, and move off it if the branch is pushed."""
        as_shown = record.model_copy(update={"target_tip": former.target_tip})
        record.withdrawn = await rewinds.withdrawn_under(self.origin, self.refs, as_shown, record.head)
        if record.withdrawn and isinstance(self.origin, Remote):
            with contextlib.suppress(Conflicts):  # the agent is asked to rebase
                moved = await rewinds.without_withdrawn(self.origin, self.refs, as_shown, record.head)
                record.head, record.base, record.withdrawn = moved.head, moved.base, None
                self.notes.append(f"{record.target} was rewritten, so the work was moved onto its new history.")

    async def _adopt_outside_commits(self, record: Record) -> None:
        """Those of a person, or of this session on another machine."""
        if self.repo.branch != record.repo.branch and self._owns(self.repo.branch):
            record.branch = self.repo.branch
        tip = self.refs.branch(record.branch)
        if self._checkpoint and self._checkpoint != record.checkpoint:
            record.head = record.checkpoint = self._checkpoint
            record.delivered = tip
            self.notes.append("Continuing from the last checkpoint.")
        elif tip and tip != record.delivered and tip != record.head:
            ours = record.delivered or self._owns(record.branch)
            safe = record.fenced or record.head in (record.delivered, record.start)
            if ours and (safe or await self.origin.mirror.is_ancestor(record.head, tip)):
                record.head = record.delivered = tip
                self.notes.append(f"Continuing with the commits that were added to {record.branch}.")
        record.fenced = False

    async def _after_merge(self, merged: str, target: str | None) -> Record:
        record = await self._fresh(self.refs.free_name(self.repo.branch), target)
        self.notes.append(f"{merged} was merged, so this work starts afresh on {record.branch}.")
        return record

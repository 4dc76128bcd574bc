"""Merges or publishes a session's work: the agent's commits alone, never the member's uncommitted files."""

import base64
import contextlib
import os
from collections.abc import AsyncIterator

from airside_daemon.worktrees import large_files, rewinds
from airside_daemon.worktrees.conflicts import unresolved
from airside_daemon.worktrees.folder import Record, SessionFolder, lock
from airside_daemon.worktrees.git import Git, GitFailed, identity, listed
from airside_daemon.worktrees.history import Conflicts, Work, combine
from airside_daemon.worktrees.origins import Checkout, Remote, origin_of
from airside_daemon.worktrees.refs import HEADS, Refs
from airside_daemon.worktrees.snapshots import SNAPSHOT_EMAIL
from airside_protocol.failures import AttemptFailed
from airside_protocol.landings import Credential, Landing


def _signed_in(url: str, credential: Credential) -> dict[str, str]:
    basic = base64.b64encode(f"{credential.username}:{credential.token}".encode()).decode()
    server = "/".join(url.split("/")[:3])  # Git LFS has its own path there
    return {f"http.{server}/.extraHeader": f"Authorization: Basic {basic}", "credential.helper": ""}


def declined(message: str) -> AttemptFailed:
    return AttemptFailed("delivery_failed", message)


def _refusal(error: AttemptFailed) -> Landing:
    return Landing(
        outcome="unreachable" if error.code == "repository_unreachable" else "declined", message=error.message
    )


def _needs_uncommitted_work(paths: list[str]) -> AttemptFailed:
    return declined(f"The agent's work builds on uncommitted changes to {listed(paths)}. Commit them, then try again.")


@contextlib.asynccontextmanager
async def idle_record(session_id: str, repo_id: str) -> AsyncIterator[Record]:
    """Lock a session in which no agent is at work, and give its record of this repository, to be saved afterwards."""
    folder = SessionFolder(session_id)
    async with lock(folder.root):
        record = next((record for record in folder.records() if record.repo.id == repo_id), None)
        if record is None:
            raise declined("This machine has no work of that session.")
        if record.at_work:
            raise declined("The agent is still at work. Wait for its task to end, or stop it.")
        yield record
        folder.save(record)


def _origin(record: Record, credential: Credential | None) -> Checkout | Remote:
    if record.repo.url and credential:
        return Remote(record.repo, record.repo.url, _signed_in(record.repo.url, credential))
    return origin_of(record.repo)


def _head(record: Record, refs: Refs) -> str:
    """With any commits that a person added to the branch."""
    return (refs.branch(record.branch) if record.head == record.delivered else None) or record.head


async def _without_withdrawn(
    origin: Checkout | Remote, refs: Refs, record: Record, head: str, but: str | None = None
) -> Record:
    """Return a record for `head`, moved off any commit but `but` that was rewritten away in the repository."""
    withdrawn = await rewinds.withdrawn_under(origin, refs, record, head)
    if withdrawn in (None, but):
        return record.model_copy(update={"head": head})
    try:
        return await rewinds.without_withdrawn(origin, refs, record, head)
    except Conflicts:
        raise declined(f"Tell the agent: {rewinds.advice(record, withdrawn or record.base)}") from None


async def merge(
    session_id: str,
    repo_id: str,
    *,
    member: tuple[str, str],
    squash: bool = False,
    message: str | None = None,
    into: str | None = None,
    reviewed: str | None = None,
    credential: Credential | None = None,
) -> Landing:
    """Merge the session's branch into its target, for a member (name, email) who saw it at the commit `reviewed`."""
    try:
        async with idle_record(session_id, repo_id) as record:
            origin = _origin(record, credential)
            async with lock(origin.common_dir if isinstance(origin, Checkout) else origin.url):
                refs = await origin.look()
                target, head = into or record.target, _head(record, refs)
                if not target:
                    raise declined("The session started from a detached HEAD. Name the branch to merge into.")
                if reviewed and reviewed != head:
                    raise declined(
                        f"{record.branch} has changed since it was reviewed. Have the agent go on from there first."
                    )
                if not refs.branch(target) and (refs.head or target != refs.current):
                    raise declined(f"{record.repo.name} has no branch named {target}.")
                tip = refs.branch(target) or record.base
                signed = origin.mirror.using(None, **identity("AUTHOR", *member), **identity("COMMITTER", *member))
                clean = await _without_withdrawn(origin, refs, record, head, but=record.base)  # no merge takes that
                commit = await _merged_commit(Work(signed, clean, tip), clean.head, squash, message)
                if commit != tip:
                    await _advance(origin, refs, record, target, commit)
            record.merged = head
            sentence = (
                f"{record.branch} was merged into {target}." if commit != tip else f"{target} has it all already."
            )
            return Landing(outcome="landed", message=sentence, branch=record.branch, commit=commit, target=target)
    except Conflicts as conflicts:
        prompt = (
            f"Your branch conflicts with `{target}` in {listed(conflicts.paths, 20)}. "
            f"Run `git merge {target}`, resolve the conflicts and commit."
        )
        return Landing(
            outcome="conflict", message=prompt, branch=record.branch, target=target, conflicts=conflicts.paths[:100]
        )
    except AttemptFailed as error:
        return _refusal(error)


async def _merged_commit(work: Work, head: str, squash: bool, message: str | None) -> str:
    mirror, record, tip = work.mirror, work.record, work.target_tip
    if await work.is_merged(head):
        return tip
    if marked := await unresolved(mirror, await work.given(head), head, (await work.diff(head)).with_conflict_markers):
        raise declined(f"Conflict markers remain in {listed(marked)}.")
    tree, conflicts = await work.applied_to(tip, head)
    if conflicts:
        moved_on = await mirror.paths("diff-tree", "-r", "--name-only", await work.fork(head), tip)
        if record.snapshot and not set(conflicts) & set(moved_on):
            raise _needs_uncommitted_work(conflicts)
        raise Conflicts(conflicts)
    if tree == await mirror("rev-parse", f"{tip}^{{tree}}"):
        return tip
    if squash:
        return await mirror.commit(tree, [tip], message or record.subject)
    if record.snapshot or not await mirror.is_ancestor(record.base, tip):
        return await work.replay(head, tip)
    if await mirror.is_ancestor(tip, head):
        return head
    return await mirror.commit(tree, [tip, head], message or f"Merge {record.branch}")


async def _advance(origin: Checkout | Remote, refs: Refs, record: Record, target: str, commit: str) -> None:
    if record.large_files:
        await large_files.send(origin, commit)
    if isinstance(origin, Checkout) and origin.is_being_rebased(target):
        raise declined(f"{target} is being rebased in {origin.path}. Finish that, then merge again.")
    if isinstance(origin, Checkout) and target in refs.checked_out:
        await _fast_forward(origin, refs, target, commit, record.base)
    else:
        await origin.move(refs, target, commit, {})


async def _fast_forward(origin: Checkout, refs: Refs, target: str, commit: str, base: str) -> None:
    git = Git(refs.checked_out[target])
    incoming = await origin.mirror.paths("diff-tree", "-r", "--name-only", refs.branch(target) or base, commit)
    status = await git.paths("status", "--porcelain", "--untracked-files=all", "--no-renames", "--no-branch")
    if clashes := sorted({entry[3:] for entry in status} & set(incoming)):
        raise declined(
            f"{git.cwd} has uncommitted changes to {listed(clashes)}. Commit or stash them, then merge again."
        )
    await origin.send(refs, target, [commit])
    if await git("branch", "--show-current") != target:
        raise declined(f"{git.cwd} has just left {target}. Merge again.")
    careful = git.using({f"branch.{target}.mergeOptions": "", "submodule.recurse": "false"})
    done = await careful.attempt("merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
    if done.returncode:
        raise GitFailed(f"{target} could not be fast-forwarded in {git.cwd}", done.stderr)


async def publish(
    session_id: str, repo_id: str, *, url: str | None = None, credential: Credential | None = None
) -> Landing:
    """Push the agent's commits, on their clean base, to a branch at `url`: by default, the repository's origin.

    The same work gives the same commits, so publishing again only adds to the branch.
    """
    try:
        async with idle_record(session_id, repo_id) as record:
            origin = _origin(record, credential)
            refs = await origin.look()
            url = url or os.fsdecode((await origin.git.attempt("config", "remote.origin.url")).stdout).strip()
            if not url:
                raise declined(f"{record.repo.name} has no remote named origin to publish to.")
            inherited = (
                "rev-list",
                "-1",
                "--ignore-missing",
                f"--author={SNAPSHOT_EMAIL}",
                record.base,
                "--not",
                "--remotes",
            )
            if isinstance(origin, Checkout) and await origin.git(*inherited):
                raise declined(
                    "The work rests on another session's branch, which holds uncommitted work of a member's."
                )
            clean = await _without_withdrawn(origin, refs, record, _head(record, refs))
            work = Work(origin.mirror, clean, refs.branch(record.target) or clean.target_tip)
            head = await _without_snapshot(work, clean.head)
            remote = Remote(record.repo, url, _signed_in(url, credential) if credential else None)
            commit = await _push_branch(remote, record, head)
            record.published = head
            sentence = f"{record.branch} was pushed to {remote.shown}."
            return Landing(
                outcome="landed", message=sentence, branch=record.branch, commit=commit, target=record.target
            )
    except AttemptFailed as error:
        return _refusal(error)


async def _without_snapshot(work: Work, head: str) -> str:
    fork = await work.fork(head)
    if work.record.snapshot:
        try:
            head = await work.replay(head, fork)
        except Conflicts as conflicts:
            try:  # the member may have committed their work since
                head, fork = await work.replay(head, work.target_tip), work.target_tip
            except Conflicts:
                raise _needs_uncommitted_work(conflicts.paths) from None
    if head == fork:
        raise declined("The agent has made no changes to publish.")
    return head


async def _push_branch(remote: Remote, record: Record, head: str) -> str:
    refs = await remote.list_refs()
    tip = refs.branch(record.branch)
    if tip and tip not in (head, record.published):
        await remote.fetch(HEADS + record.branch)
        if await remote.mirror.is_ancestor(head, tip):
            return tip
        if not await remote.mirror.is_ancestor(tip, head):
            if not record.published:
                raise declined(f"{remote.shown} already has another branch named {record.branch}.")
            tree, conflicts = await combine(remote.mirror, record.published, tip, head)
            if conflicts:
                raise declined(f"Commits pushed to {record.branch} conflict with the agent's in {listed(conflicts)}.")
            if head == record.published:
                return tip
            head = await remote.mirror.commit(tree, [tip, head], "Merge the agent's latest work")
    if tip != head:
        if record.large_files:
            await large_files.send(remote, head)
        await remote.move(refs, record.branch, head, {})
    return head


async def mark_merged(session_id: str, repo_id: str) -> Landing:
    """Record that a forge merged the branch, so that a follow-up starts a new one even before the member pulls."""
    folder = SessionFolder(session_id)
    async with lock(folder.root):
        for record in folder.records():
            if record.repo.id == repo_id:
                record.merged = record.head
                folder.save(record)
    return Landing(outcome="landed", message="A follow-up will start a new branch.")

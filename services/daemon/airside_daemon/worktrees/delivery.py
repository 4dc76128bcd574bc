"""Saves an agent's work and puts it on a branch, from what is on disk alone."""

import asyncio
import contextlib
import errno
from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog

from airside_daemon.worktrees import inside, large_files, left_out, rewinds
from airside_daemon.worktrees.conflicts import unresolved
from airside_daemon.worktrees.creation import rebuild_git_folder
from airside_daemon.worktrees.diffs import Diff, diff
from airside_daemon.worktrees.folder import Record, SessionFolder, file_name, lock
from airside_daemon.worktrees.git import Git, GitFailed, listed
from airside_daemon.worktrees.history import Work
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.origins import Checkout, Origin, Remote, origin_of
from airside_daemon.worktrees.refs import ATTEMPTS, CHECKPOINTS, owner_ref
from airside_daemon.worktrees.saving import Saved
from airside_daemon.worktrees.staging import BrokenGitFolder
from airside_protocol.failures import AttemptFailed
from airside_protocol.reports import Changes, Delivery, Failure
from airside_protocol.wire import AttemptId

log = structlog.get_logger()

_PUSH_SECONDS = 300
_NAMED_PATHS = 20


@dataclass
class Handover:
    deliveries: list[Delivery] = field(default_factory=list)
    changes: list[Changes] = field(default_factory=list)
    failure: Failure | None = None
    notes: list[str] = field(default_factory=list)


async def deliver(session_id: str, *, fenced: AttemptId | None = None, message: str | None = None) -> Handover:
    """Call it once the attempt's processes are gone. A fenced attempt moves no branch."""
    folder, handover = SessionFolder(session_id), Handover()
    async with lock(folder.root):
        for record in folder.records():
            if (folder.work / record.name).exists():
                await deliver_one(folder, record, handover, fenced, message)
    return handover


async def deliver_one(
    folder: SessionFolder,
    record: Record,
    handover: Handover,
    fenced: AttemptId | None = None,
    message: str | None = None,
    take: Sequence[str] = (),
) -> None:
    path = folder.work / record.name
    try:
        origin = origin_of(record.repo)
        former_head, unmerged, written = record.head, list[str](), list[str]()
        if record.unsaved or take:
            saved = await _save(folder, record, origin, message or record.subject, handover.notes, take)
            unmerged, written = saved.unmerged, await _take_stock(folder, record, saved, handover.notes)
        if fenced:
            await _set_aside(folder, record, origin, fenced, handover.notes)
            return
        head, base = record.head, await Work(origin.mirror, record, record.target_tip).given(record.head)
        is_unchanged = head == former_head
        moved, changes = await asyncio.gather(
            _put_on_branch(folder, record, origin, handover.notes),
            diff(origin.mirror, base, head),
            return_exceptions=True,
        )
        if isinstance(changes, BaseException):
            raise changes
        if moved:
            raise moved
        if record.head != head:  # the target was rewritten, and the work has followed it
            base, changes = record.base, await diff(origin.mirror, record.base, record.head)
        delivery = _report(folder, record, base, changes, handover)
        if is_unchanged and not record.repo.skips_checks:  # a reviewer is not meant to add anything
            delivery.only_left_out = written[:_NAMED_PATHS]
        marked = await unresolved(origin.mirror, base, record.head, changes.with_conflict_markers, unmerged)
        if marked and not handover.failure:
            sentence = f"Conflict markers remain in {listed(marked)} on {record.branch}."
            handover.failure = Failure(code="conflict_markers", message=sentence)
    except (AttemptFailed, OSError) as error:
        full = error.errno == errno.ENOSPC if isinstance(error, OSError) else error.code == "disk_full"
        sentence = f"The work could not be put on a branch, and stays in {path}. {error}"
        handover.failure = Failure(code="disk_full" if full else "delivery_failed", message=sentence)
    finally:
        record.at_work = False
        with contextlib.suppress(OSError):
            folder.save(record)


def _report(folder: SessionFolder, record: Record, base: str, changes: Diff, handover: Handover) -> Delivery:
    """Add the branch, its diff and what was left out of it to the handover."""
    repo = record.repo
    delivery = Delivery(
        repo_id=repo.id, branch=record.branch, base=base, head=record.head, changed=bool(changes.files),
        checks=repo.checks, folder=repo.folder,
    )  # fmt: skip
    handover.deliveries.append(delivery)
    handover.changes += changes.parts(repo.id, Ledger.of(folder, record).listing)
    return delivery


async def save_mending(
    folder: SessionFolder,
    record: Record,
    mirror: Git,
    message: str,
    notes: list[str],
    *,
    peek: bool = False,
    take: Sequence[str] = (),
) -> Saved:
    """Save a worktree in which no agent is running, with a new `.git` if the agent destroyed the one that it had."""
    try:
        return await inside.save(folder, record, mirror, message, peek=peek, take=take)
    except BrokenGitFolder as error:
        if error.code == "disk_full":
            raise
    await inside.stand_down(folder, record)  # its sandbox shows the history that the old .git borrowed
    aside = await rebuild_git_folder(folder, record)
    notes.append(
        "The worktree's .git was removed or damaged, so it was made again. The agent's files are delivered as they are."
        + (f" What it had there is in {aside}." if aside else "")
    )
    return await inside.save(folder, record, mirror, message, peek=peek, take=take)


async def _save(
    folder: SessionFolder, record: Record, origin: Origin, message: str, notes: list[str], take: Sequence[str]
) -> Saved:
    path = folder.work / record.name
    saved = await save_mending(folder, record, origin.mirror, message, notes, take=take)
    if record.large_files:
        await large_files.collect(origin, path)
    if saved.withheld:
        notes.append(f"The agent's commits were folded into one, to keep {listed(record.copied)} out of the history.")
    if saved.rejected_for and saved.head != record.head:
        notes.append(f"Git rejected part of the work as unsafe ({saved.rejected_for}), so the rest is one commit.")
    if saved.cleaned:
        notes.append(f"The agent's commits were made again without {listed(saved.cleaned)}, which is not source.")
    if saved.stray:
        notes.append(f"A stash, another branch or a submodule holds work that is not delivered. It stays in {path}.")
    record.head, record.stray, record.unsaved = saved.head, saved.stray, False
    return saved


async def _take_stock(folder: SessionFolder, record: Record, saved: Saved, notes: list[str]) -> list[str]:
    """List what was left out. Return the paths among it in which the agent has just written, and say so."""
    written = await asyncio.to_thread(left_out.take_stock, folder, record, saved)
    if written:
        notes.append(
            f"The agent's files at {listed(written)} are left out of the branch, and stay in "
            f"{folder.work / record.name}. The review says why, and can take them in."
        )
    return written


async def _set_aside(
    folder: SessionFolder, record: Record, origin: Checkout | Remote, attempt: AttemptId, notes: list[str]
) -> None:
    ref = f"{ATTEMPTS}{file_name(attempt.task_id)}/{attempt.attempt}"
    await origin.mirror("update-ref", ref, record.head)
    record.fenced = True
    folder.save(record)
    notes.append(f"This attempt's work is kept as {ref} in {origin.mirror.cwd}.")
    if isinstance(origin, Remote) and record.repo.checkpoints:
        await _push_hidden(record, origin, record.head, ref)


async def _put_on_branch(folder: SessionFolder, record: Record, origin: Checkout | Remote, notes: list[str]) -> None:
    if record.head == (record.delivered or record.start) and not record.checkpoint:
        return
    if isinstance(origin, Checkout):
        async with lock(origin.common_dir):
            await _move_branch(folder, record, origin, notes)
        return
    if record.private:
        await origin.mirror("branch", "--force", record.branch, record.head)
        notes.append(f"This chat is private, so {record.branch} stays on this machine until you merge or publish it.")
        return
    try:
        await asyncio.wait_for(_move_branch(folder, record, origin, notes), _PUSH_SECONDS)
    except (GitFailed, TimeoutError) as error:
        await origin.mirror("branch", "--force", record.branch, record.head)
        notes.append(f"{record.branch} could not be pushed; fetch it from {origin.mirror.cwd}. {error}")


async def _move_branch(folder: SessionFolder, record: Record, origin: Checkout | Remote, notes: list[str]) -> None:
    refs = await origin.list_refs()
    if isinstance(origin, Remote):
        await rewinds.leave_withdrawn(folder, record, origin, refs, notes)
    branch, tip = record.branch, refs.branch(record.branch)
    ours = owner_ref(folder.session_id, branch) in refs.tips or record.delivered is not None
    obstacle = None
    if tip == record.head:
        pass
    elif not ours and refs.free_name(branch) != branch:
        obstacle = "is taken"
    elif branch in refs.checked_out or (isinstance(origin, Checkout) and origin.is_being_rebased(branch)):
        obstacle = "is checked out"
    elif tip and tip != record.delivered and not await origin.mirror.is_ancestor(tip, record.head):
        obstacle = "was changed meanwhile"
    if obstacle:
        branch = refs.free_name(branch)
        notes.append(f"{record.branch} {obstacle}, so the work is on {branch}.")

    hidden: dict[str, str | None] = {owner_ref(folder.session_id, branch): record.start}
    if CHECKPOINTS + folder.session_id in refs.tips:
        hidden[CHECKPOINTS + folder.session_id] = None
    if record.large_files:
        await large_files.send(origin, record.head)
    await origin.move(refs, branch, record.head, hidden)
    former, record.branch = record.branch, branch
    record.delivered, record.checkpoint, record.fenced = record.head, None, False
    if obstacle:
        folder.save(record)
        await inside.follow(folder, record, former)


async def _push_hidden(record: Record, origin: Remote, commit: str, ref: str) -> bool:
    try:
        async with asyncio.timeout(_PUSH_SECONDS):
            if await rewinds.is_withdrawn(origin, record, commit):
                return False
            if record.large_files:
                await large_files.send(origin, commit)
            await origin.push(f"+{commit}:{ref}")
    except (AttemptFailed, TimeoutError) as error:
        log.warning("push failed", ref=ref, reason=str(error))
        return False
    return True


async def checkpoint(session_id: str) -> None:
    """Push the work in progress to a hidden ref of each remote that allows it, without disturbing the agent."""
    folder = SessionFolder(session_id)
    async with lock(folder.root):
        for record in folder.records():
            if record.repo.url and record.repo.checkpoints and record.unsaved:
                try:
                    await _checkpoint_one(folder, record, Remote(record.repo, record.repo.url))
                except (AttemptFailed, OSError) as error:
                    log.warning("checkpoint failed", session_id=session_id, reason=str(error))


async def _checkpoint_one(folder: SessionFolder, record: Record, origin: Remote) -> None:
    head = (await inside.save(folder, record, origin.mirror, record.subject, peek=True)).head
    last = record.checkpoint or record.delivered or record.start
    if not await origin.mirror("diff-tree", "--name-only", last, head):
        return
    if record.large_files:
        await large_files.collect(origin, folder.work / record.name)
    if await _push_hidden(record, origin, head, CHECKPOINTS + folder.session_id):
        record.checkpoint = head
        folder.save(record)

"""Keeps commits that a repository has withdrawn, such as a secret that was force-pushed away, from going back to it."""

from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.git import GitFailed, lines, listed
from airside_daemon.worktrees.history import Conflicts, Work, empty_commit
from airside_daemon.worktrees.origins import Checkout, Remote
from airside_daemon.worktrees.refreshing import refresh
from airside_daemon.worktrees.refs import Refs


async def withdrawn_under(origin: Checkout | Remote, refs: Refs, record: Record, head: str) -> str | None:
    """Return the newest commit that `head` took from the repository, if no branch or tag there reaches it any more."""
    mirror = origin.mirror
    taken = [await Work(mirror, record, record.target_tip).fork(head)]
    if record.withdrawn and await mirror.is_ancestor(record.withdrawn, head):
        taken.insert(0, record.withdrawn)
    kept = {tip for tip in (refs.head, refs.branch(record.target), *refs.members().values()) if tip}
    for commit in taken:
        if commit in kept or not await mirror(
            "rev-list", "-1", "--stdin", stdin=lines([commit, *(f"^{tip}" for tip in kept)])
        ):
            continue
        if commit != await empty_commit(mirror):
            return commit
    return None


async def without_withdrawn(origin: Checkout | Remote, refs: Refs, record: Record, head: str) -> Record:
    """Return a copy of the record whose `head` and `base` rest on nothing withdrawn, or raise `Conflicts`.

    `refs` is from `origin.look()`. Work that has to move is replayed on the target's tip, without its snapshot.
    """
    mirror, record = origin.mirror, record.model_copy(update={"head": head})
    if withdrawn := await withdrawn_under(origin, refs, record, head):
        onto = refs.branch(record.target) or refs.head or await empty_commit(mirror)
        record.head = await Work(mirror, record, withdrawn).replay(head, onto)
        record.base, record.target_tip, record.snapshot = onto, onto, None
    elif record.withdrawn and not await mirror.is_ancestor(record.base, head):  # the agent has rebased it
        record.base, record.snapshot = await Work(mirror, record, record.target_tip).fork(head), None
    record.withdrawn = None
    return record


def advice(record: Record, withdrawn: str) -> str:
    """Return what to tell an agent whose work could not be moved off a withdrawn commit."""
    return (
        f"Commit {withdrawn[:10]} was removed from the repository, and the branch must not take it back there. "
        f"Run `git rebase --onto {record.target or record.target_tip} {withdrawn[:10]}`, and bring none of it back."
    )


async def is_withdrawn(origin: Remote, record: Record, head: str) -> bool:
    return await withdrawn_under(origin, await origin.look(), record, head) is not None


async def leave_withdrawn(folder: SessionFolder, record: Record, origin: Remote, refs: Refs, notes: list[str]) -> None:
    """Move saved work and its worktree off withdrawn commits before a push, or raise `GitFailed`.

    `refs`, from `origin.list_refs()`, shows without a fetch that the target stands where the agent was shown it.
    """
    if not record.withdrawn and refs.branch(record.target) == record.target_tip:
        return
    refs = await origin.look()
    try:
        moved = await without_withdrawn(origin, refs, record, record.head)
    except Conflicts as conflicts:
        reason = f"the work conflicts with that in {listed(conflicts.paths)}. Ask the agent to rebase it."
        raise GitFailed(f"It holds commits that were removed from {record.target}", reason.encode()) from None
    if moved.head != record.head:
        await refresh(folder, origin, refs, moved, record)
        notes.append(f"{record.target} was rewritten, so the work was moved onto its new history.")
    for name, value in moved:
        setattr(record, name, value)
    folder.save(record)

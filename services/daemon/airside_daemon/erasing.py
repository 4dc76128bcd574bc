"""Removes all that a home keeps of a chat that its member has deleted."""

import asyncio

import structlog

from airside_daemon import disk, sessions
from airside_daemon.worktrees import SessionFolder
from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.origins import Remote, mirror_path
from airside_daemon.worktrees.refs import CHECKPOINTS, HEADS, owner_ref
from airside_protocol.failures import AttemptFailed

log = structlog.get_logger()

_PUSH_SECONDS = 60


async def erase(session_id: str) -> None:
    """Remove the chat's files, conversation and unpushed branches. A branch in a member's own clone stays hers."""
    folder = SessionFolder(session_id)
    async with sessions.locked(session_id):
        for record in folder.records():
            if record.repo.url and mirror_path(record.repo).exists():
                try:
                    await _remove_branch(session_id, record, Remote(record.repo, record.repo.url))
                except (AttemptFailed, TimeoutError) as error:
                    log.warning("a deleted chat's branch stays", branch=record.branch, reason=str(error))
        await disk.remove(folder.root)
        sessions.forget(session_id)
        sessions.path_of(session_id, "chat").unlink(missing_ok=True)


async def _remove_branch(session_id: str, record: Record, remote: Remote) -> None:
    """Delete it from the mirror. Release 0.1 also pushed it unasked, which is undone unless someone has added to it."""
    branch = HEADS + record.branch
    await remote.mirror.attempt("update-ref", "-d", branch, record.head)
    if record.private or record.published:
        return
    async with asyncio.timeout(_PUSH_SECONDS):
        tips = (await remote.list_refs()).tips
        pushed = [CHECKPOINTS + session_id] if CHECKPOINTS + session_id in tips else []
        if (owner := owner_ref(session_id, record.branch)) in tips and tips.get(branch) == record.head:
            pushed += [owner, branch]
        if pushed:
            await remote.push(*(f"--force-with-lease={ref}:{tips[ref]}" for ref in pushed), *(f":{r}" for r in pushed))

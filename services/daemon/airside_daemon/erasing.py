"""Removes all that a home keeps of a chat that its member has deleted."""

from airside_daemon import disk, sessions
from airside_daemon.worktrees import SessionFolder
from airside_daemon.worktrees.folder import sessions_root
from airside_daemon.worktrees.mirror_git import Mirror
from airside_daemon.worktrees.origins import mirror_path
from airside_daemon.worktrees.refs import HEADS


def chat_ids() -> set[str]:
    """Return the private chats that have anything here, even if their worktrees were cleaned up."""
    folders = (SessionFolder(path.name) for path in sessions_root().glob("*"))
    return {folder.session_id for folder in folders if _is_chat(folder)}


def _is_chat(folder: SessionFolder) -> bool:
    last = sessions.last_run(folder.session_id)
    return last.brief.private if last else any(record.private for record in folder.records())


async def erase(session_id: str) -> None:
    """Remove the chat's files, conversation and unpushed branches. A branch in a member's own clone stays hers."""
    folder = SessionFolder(session_id)
    async with sessions.locked(session_id):
        for record in folder.records():
            if record.repo.url and (mirror := mirror_path(record.repo)).exists():
                await Mirror.at(mirror).attempt("update-ref", "-d", HEADS + record.branch, record.head)
        await disk.remove(folder.root)
        sessions.forget(session_id)

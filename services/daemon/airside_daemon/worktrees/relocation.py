"""Carries a session over to its repository's new path or URL."""

import contextlib

from airside_daemon.worktrees import large_files
from airside_daemon.worktrees.adoption import adopt
from airside_daemon.worktrees.folder import Record, SessionFolder, lock
from airside_daemon.worktrees.lending import borrowed_objects
from airside_daemon.worktrees.origins import mirror_path, mirrors_root, origin_of
from airside_protocol.briefs import RepoBrief
from airside_protocol.failures import AttemptFailed


async def relocate(folder: SessionFolder, record: Record, repo: RepoBrief) -> None:
    """Point the record at the place that `repo` names, whose mirror takes over all that the old one holds."""
    old = mirror_path(record.repo)
    if old == mirror_path(repo):
        return
    origin = origin_of(repo)
    origin.create_mirror(sha256=len(record.head) == 64)
    if old.exists():
        await adopt(old / "objects", origin.objects)
        await large_files.take_over(origin, old / "lfs")
    record.history = str(borrowed_objects(record).relative_to(mirrors_root()))
    record.repo = record.repo.model_copy(update={"path": repo.path, "url": repo.url})
    folder.save(record)


async def follow_move(session_id: str, repo_id: str, path: str) -> None:
    """Relocate a session between its tasks, if its repository was added by a path other than `path`."""
    folder = SessionFolder(session_id)
    async with lock(folder.root):
        for record in folder.records():
            if record.repo.id == repo_id and record.repo.path:
                with contextlib.suppress(AttemptFailed):  # what needs the repository will say that it is missing
                    await relocate(folder, record, record.repo.model_copy(update={"path": path}))

"""Carries a session over to its repository's new path or URL."""

from airside_daemon.worktrees import large_files
from airside_daemon.worktrees.adoption import adopt
from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.lending import borrowed_objects
from airside_daemon.worktrees.origins import mirror_path, mirrors_root, origin_of
from airside_protocol.briefs import RepoBrief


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

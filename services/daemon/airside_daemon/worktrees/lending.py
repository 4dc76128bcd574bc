"""Lends each worktree the history that its session may read, in an object folder of its own that it cannot write.

The folder holds links to the shared layers, and packs of what only this session was given, such as its snapshot.
Nothing is ever taken out of it, so whatever the agent builds on stays whole.
"""

import asyncio
import hashlib
import os
import shutil
import time
from pathlib import Path

from airside_daemon.worktrees import packs
from airside_daemon.worktrees.adoption import link_or_copy
from airside_daemon.worktrees.clone_view import CloneView
from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.git import lines, write_whole
from airside_daemon.worktrees.mirror_git import Mirror
from airside_daemon.worktrees.origins import mirror_path, mirrors_root
from airside_daemon.worktrees.refs import Refs
from airside_daemon.worktrees.shared_history import shared_packs

_LOANS = "lent"


def borrowed_objects(record: Record) -> Path:
    """Return the object folder that the worktree reads, and that its sandbox must show."""
    return mirrors_root() / record.history if record.history else mirror_path(record.repo) / "objects"


def given_file(record: Record) -> Path:
    """Return a file that names all that the worktree was given, as `^<id>` lines for `git rev-list --stdin`."""
    path = borrowed_objects(record) / "info/given"
    return path if path.exists() else Path(os.devnull)


def has_loan(record: Record) -> bool:
    """Say whether the worktree has a folder of its own. One that an older version made reads the mirror."""
    return bool(record.history and record.history.startswith(f"{_LOANS}/"))


def open_loan(record: Record, worktree: Path) -> None:
    """Give the record an object folder for `worktree`, if it has none."""
    record.history = f"{_LOANS}/{hashlib.sha256(bytes(worktree)).hexdigest()[:20]}/objects"
    objects = borrowed_objects(record)
    for name in ("info", "pack"):
        (objects / name).mkdir(parents=True, exist_ok=True)
    write_whole(objects.parent / "worktree", bytes(worktree))


def last_view(record: Record) -> CloneView:
    """Return what the worktree was last shown of the member's clone."""
    try:
        return CloneView.model_validate_json((borrowed_objects(record).parent / "view.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return CloneView()


def keep_view(record: Record, view: CloneView) -> None:
    write_whole(borrowed_objects(record).parent / "view.json", view.model_dump_json().encode())


async def lend(mirror: Mirror, record: Record, commits: set[str], refs: Refs | None = None) -> None:
    """Add to the worktree's folder all that `commits` reach, and with `refs` the member's history too."""
    folder = borrowed_objects(record) / "pack"
    former = set(given_file(record).read_text().replace("^", "").split())
    given = set(former)
    if refs:
        async with shared_packs(mirror, refs) as files:
            for file in files:
                link_or_copy(str(file), str(folder / file.name))
        given |= set(refs.members().values())
    if own := commits - given:
        revisions = [*own, *(f"^{commit}" for commit in given)]
        unsynced = mirror.using({"core.fsync": "none"})  # as safe as the files that are checked out from it
        await packs.pack_reachable(unsynced, revisions, folder / "pack", packs.QUICKLY)
    if mirror.is_partial:
        await _add_fetched_files(mirror, commits, folder)
    if given | own != former:
        write_whole(folder.parent / "info/given", lines(f"^{commit}" for commit in given | own))


async def _add_fetched_files(mirror: Mirror, commits: set[str], folder: Path) -> None:
    """Add the files of `commits` that a partial clone has fetched since their layer was packed."""
    present = await mirror.output(*packs.REACHABLE, "--no-walk", "--no-object-names", stdin=lines(commits))
    borrower = mirror.offline.using(GIT_OBJECT_DIRECTORY=str(folder.parent))
    answers = (await borrower("cat-file", "--batch-check", stdin=present)).splitlines()
    if lacking := [answer.split()[0] for answer in answers if answer.endswith(" missing")]:
        await packs.pack(mirror, lines(lacking), folder / "pack", packs.QUICKLY)


async def remove_unused(grace: float) -> None:
    """Remove the folders whose worktrees are gone. One that is just being made has `grace` seconds."""
    for loan in list((mirrors_root() / _LOANS).glob("*")):
        try:
            is_old = time.time() - loan.stat().st_mtime > grace
            if (named := loan / "worktree").exists() and loan.suffix != ".trash":
                worktree = Path(os.fsdecode(named.read_bytes()))
                is_unused = not worktree.parent.exists() or (is_old and not (worktree / ".git").exists())
            else:
                is_unused = is_old
            if is_unused:
                trash = loan.rename(loan.with_name(f"{time.time_ns()}.trash"))
                await asyncio.to_thread(shutil.rmtree, trash, ignore_errors=True)
        except FileNotFoundError:
            continue  # another daemon of this home removed it

"""Git LFS. Content is always copied, never linked, since an agent could write through a link."""

import asyncio
import hashlib
import os
import shutil
from pathlib import Path

from airside_daemon.sandbox.session_home import copy_if_newer
from airside_daemon.worktrees.git import Git, GitFailed, listed
from airside_daemon.worktrees.origins import Checkout, Origin, Remote
from airside_protocol.failures import AttemptFailed

FILTER = {
    "filter.lfs.clean": "git-lfs clean -- %f",
    "filter.lfs.smudge": "git-lfs smudge -- %f",
    "filter.lfs.process": "git-lfs filter-process",
    "filter.lfs.required": "true",
}


_last_searched: dict[Path, tuple[tuple[str, str], bool]] = {}
"""By mirror. Most sessions start from the same commit as the one before."""


async def uses_large_files(origin: Origin, commit: str) -> bool:
    if isinstance(origin, Checkout) and not (origin.common_dir / "lfs").exists():
        search = ".gitattributes"  # LFS never ran in this checkout, so walking the whole tree is not worth it
    else:
        search = ":(glob)**/.gitattributes"
    asked, found = _last_searched.get(origin.objects, (None, False))
    if asked != (commit, search):
        status = (await origin.mirror.attempt("grep", "-q", "-G", "^[^#]*filter=lfs", commit, "--", search)).returncode
        found = status == 0
        if status in (0, 1):
            _last_searched[origin.objects] = (commit, search), found
    return found


def _stored(oid: str) -> Path:
    return Path("objects", oid[:2], oid[2:4], oid)


async def _pointers(mirror: Git, commit: str) -> dict[str, str]:
    if not shutil.which("git-lfs"):
        raise AttemptFailed(
            "prepare_failed", "The repository uses Git LFS, but git-lfs is not installed on this machine."
        )
    lines = (await mirror("lfs", "ls-files", "--long", commit)).splitlines()
    return {oid: path for oid, _, path in (line.split(" ", 2) for line in lines)}


async def supply(origin: Checkout | Remote, commit: str, worktree: Path) -> None:
    """Put the content that `commit` needs where a checkout in the worktree will find it."""
    pointers = await _pointers(origin.mirror, commit)
    stores = [origin.large_files]
    if isinstance(origin, Checkout):
        stores.append(origin.common_dir / "lfs")
    elif pointers:
        await origin.git.attempt("lfs", "fetch", "origin", commit)
    missing = []
    for oid, path in pointers.items():
        source = next(filter(Path.exists, (store / _stored(oid) for store in stores)), None)
        if source:
            await asyncio.to_thread(copy_if_newer, source, worktree, ".git/lfs" / _stored(oid))
        else:
            missing.append(path)
    if missing:
        remedy = (
            f"Run `git lfs pull` in {origin.path}." if isinstance(origin, Checkout) else "The remote did not send it."
        )
        raise AttemptFailed("prepare_failed", f"The Git LFS content of {listed(missing)} is missing. {remedy}")


def _copy_genuine(source: Path, destination: Path) -> None:
    for file in source.glob("objects/*/*/*"):
        if (destination / _stored(file.name)).exists() or file.resolve() != file or not file.is_file():
            continue
        with file.open("rb") as content:
            if hashlib.file_digest(content, "sha256").hexdigest() != file.name:
                continue
        draft = destination / f"{file.name}.{os.urandom(4).hex()}"
        (destination / _stored(file.name)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, draft)
        draft.replace(destination / _stored(file.name))


async def take_over(origin: Origin, store: Path) -> None:
    await asyncio.to_thread(_copy_genuine, store, origin.large_files)


async def collect(origin: Origin, worktree: Path) -> None:
    await take_over(origin, worktree / ".git/lfs")


async def send(origin: Checkout | Remote, commit: str) -> None:
    if isinstance(origin, Checkout):
        await asyncio.to_thread(_copy_genuine, origin.large_files, origin.common_dir / "lfs")
        return
    oids = [oid for oid in await _pointers(origin.mirror, commit) if (origin.large_files / _stored(oid)).exists()]
    if oids:
        done = await origin.git.attempt("lfs", "push", "--object-id", "origin", *oids)
        if done.returncode:
            raise GitFailed(f"{origin.shown} refused the large files", done.stderr, "repository_unreachable")

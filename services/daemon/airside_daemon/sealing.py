"""Between tasks, a session's files that hold a secret are kept encrypted, and the next task gets them back.

Such files are the CLI's transcripts, shell snapshots and MCP settings, and the copies of `.env` files.
"""

import asyncio
import contextlib
import hashlib
import json
import mmap
import os
import re
import stat
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

import structlog
from cryptography.fernet import InvalidToken

from airside_chassis.home import write_private
from airside_daemon import home_key, sessions
from airside_daemon.masking import Masker, masker_for
from airside_daemon.server import Machine
from airside_daemon.worktrees import SessionFolder, Worktree, Worktrees
from airside_daemon.worktrees.lending import borrowed_objects

log = structlog.get_logger()

_SECRET_FILE = re.compile(r"\.env|secret|credential|token|\.(key|pem|p12|pfx|npmrc|netrc|tfvars)$", re.I)
_CLOCK_SLACK_SECONDS = 2


def masker_of(session_id: str) -> Masker:
    """Mask what the session's last attempt did: its agent's variables, the daemon's, and those of copied files."""
    folder, last = SessionFolder(session_id), sessions.last_run(session_id)
    trees = [
        Worktree(record.repo, folder.work / record.name, record.branch, borrowed_objects(record), record)
        for record in folder.records()
    ]
    masker = masker_for(last.brief.agent if last else None)
    masker.add_env(os.environ)
    masker.add_env_file(Worktrees(folder, trees).listed_variables())
    return masker


@contextlib.asynccontextmanager
async def opened(session_id: str, masker: Masker, machine: Machine | None = None) -> AsyncIterator[None]:
    """Lock a session and give it its files back. On leaving, seal those that hold anything that `masker` then knows.

    Without a `machine` to fetch it with, the home's key must be in use already.
    """
    if machine:
        await home_key.fetch(machine)
    async with sessions.locked(session_id):
        if _is_left_open(session_id):  # by an attempt that may have had other secrets
            await _seal(session_id, masker_of(session_id))
        with contextlib.suppress(OSError):  # a full disk is for the preparation to report
            sessions.path_of(session_id, "open").touch()
        try:
            if sessions.path_of(session_id, "sealed").exists():
                await _to_its_end(_put_back, session_id, masker)
            yield
        finally:
            await _seal(session_id, masker)


async def seal_leftovers(machine: Machine) -> None:
    """Seal the sessions that a crash left open, and those that release 0.1 ran, which kept everything in clear."""
    await home_key.fetch(machine)
    for session_id in sorted(sessions.ids_with("open", "json"), key=sessions.is_busy):
        try:
            async with sessions.locked(session_id):
                if _is_left_open(session_id):
                    await _seal(session_id, masker_of(session_id))
        except Exception:
            log.exception("a session could not be sealed", session=session_id)


def _is_left_open(session_id: str) -> bool:
    """A session that belongs to another workspace's daemon in this home is for that daemon to seal."""
    if not any(sessions.path_of(session_id, suffix).exists() for suffix in ("open", "json")):
        return False
    last = sessions.last_run(session_id)
    return last is not None and last.brief.workspace == home_key.held.workspace


async def _to_its_end(work: Callable[[str, Masker], None], session_id: str, masker: Masker) -> None:
    """A thread cannot be cancelled, so the session's lock is held until it has finished."""
    running = asyncio.create_task(asyncio.to_thread(work, session_id, masker))
    try:
        await asyncio.shield(running)
    finally:
        await asyncio.wait([running])


async def _seal(session_id: str, masker: Masker) -> None:
    try:
        await _to_its_end(_put_away, session_id, masker)
    except OSError as error:
        log.warning("a session's secrets stay in clear until it is next opened", session=session_id, reason=str(error))


def _put_away(session_id: str, masker: Masker) -> None:
    folder, mark = SessionFolder(session_id), sessions.path_of(session_id, "open")
    is_old = sessions.path_of(session_id, "json").exists()
    since = mark.stat().st_mtime - _CLOCK_SLACK_SECONDS if mark.exists() and not is_old else 0
    secrets = masker.lasting_secrets()
    spelled = [secret.encode(errors="replace") for secret in secrets]
    copies = [folder.work / record.name / name for record in folder.records() for name in record.copied]
    for path in [*copies, *(_changed_files([folder.home, folder.files, folder.tmp], since) if secrets else ())]:
        is_secret_by_name = path.is_relative_to(folder.work) and _SECRET_FILE.search(path.name)
        with contextlib.suppress(FileNotFoundError):  # someone is clearing the folder by hand
            if _is_plain_file(folder, path) and (is_secret_by_name or _holds(path, spelled)):
                _encrypt(folder, path, secrets)
    if is_old and (last := sessions.last_run(session_id)):
        sessions.keep(last)
        if last.brief.issue is None:
            sessions.path_of(session_id, "chat").touch()
        sessions.path_of(session_id, "json").unlink()
    mark.unlink(missing_ok=True)


def _changed_files(roots: list[Path], since: float) -> Iterator[Path]:
    for root in roots:
        for parent, _, names in os.walk(root):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    if os.lstat(f"{parent}/{name}").st_ctime >= since:
                        yield Path(parent, name)


def _is_reached_without_links(folder: SessionFolder, path: Path) -> bool:
    expected = folder.root.resolve() / path.parent.relative_to(folder.root)
    return path.parent.is_dir() and Path(os.path.realpath(path.parent)) == expected


def _is_plain_file(folder: SessionFolder, path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISREG(path.lstat().st_mode) and _is_reached_without_links(folder, path)


def _holds(path: Path, secrets: list[bytes]) -> bool:
    if not (secrets and path.stat().st_size and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(secret) >= 0 for secret in secrets)


def _encrypt(folder: SessionFolder, path: Path, secrets: list[str]) -> None:
    """Replace a file with an encrypted record of it. A read-only folder, as in Go's cache, is left alone."""
    if not os.access(path.parent, os.W_OK):
        return
    name, status, content = str(path.relative_to(folder.root)), path.stat(), path.read_bytes()
    held = [secret for secret in secrets if secret.encode(errors="replace") in content]
    header = json.dumps([name, stat.S_IMODE(status.st_mode), status.st_mtime_ns, held]).encode()
    sealed = sessions.path_of(folder.session_id, "sealed") / hashlib.sha256(os.fsencode(name)).hexdigest()
    write_private(sealed, home_key.held.cipher.encrypt(header + b"\n" + content).decode())
    path.unlink()


def _put_back(session_id: str, masker: Masker) -> None:
    """Decrypt the session's files. `masker` learns their secrets, which the agent's settings may no longer have."""
    folder = SessionFolder(session_id)
    for sealed in sorted(sessions.path_of(session_id, "sealed").glob("[!.]*")):
        try:
            header, _, content = home_key.held.cipher.decrypt(sealed.read_bytes()).partition(b"\n")
        except InvalidToken:
            log.warning("a session's file was encrypted with a key that is lost", session=session_id)
        else:
            name, mode, modified, secrets = json.loads(header)
            masker.add_spelled(secrets)
            path = folder.root / name
            if _is_reached_without_links(folder, path) and not os.path.lexists(path):
                draft = folder.root / "unsealing"
                draft.write_bytes(content)
                draft.chmod(mode)
                os.utime(draft, ns=(modified, modified))
                draft.replace(path)
        sealed.unlink()

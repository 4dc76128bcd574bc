"""What a home keeps about each session: who is using its worktree, and how to reopen its conversation."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from cryptography.fernet import InvalidToken
from pydantic import Field

from airside_chassis.home import try_lock, write_private
from airside_daemon import home_key
from airside_daemon.sandbox import Access, Sandbox
from airside_daemon.sandbox.limits import Limits
from airside_daemon.settings import Settings, state_folder
from airside_protocol.briefs import Brief
from airside_protocol.wire import Message


def path_of(session_id: str, suffix: str) -> Path:
    """Return one of the session's files, by its suffix.

    They are its `lock`, its last `run` (`json` in release 0.1), the folder of its `sealed` files, the mark that those
    are `open`, and the mark of a `chat`, which outlives a clean-up so that deleting the chat still finds its branch.
    """
    return state_folder() / "sessions" / f"{Path(session_id).name}.{suffix}"


def ids_with(*suffixes: str) -> set[str]:
    return {path.stem for suffix in suffixes for path in (state_folder() / "sessions").glob(f"[!.]*.{suffix}")}


@contextlib.asynccontextmanager
async def locked(session_id: str) -> AsyncIterator[None]:
    """One user of a worktree at a time, among the daemons and takeovers of this home."""
    while (lock := try_lock(path_of(session_id, "lock"))) is None:
        await asyncio.sleep(0.02)
    with lock:
        yield


def is_busy(session_id: str) -> bool:
    lock = try_lock(path_of(session_id, "lock"))
    if lock:
        lock.close()
    return lock is None


class Confinement(Message):
    sandbox: bool
    read: list[Path]
    write: list[Path]
    hosts: list[str] = Field(default_factory=list)
    limits: Limits = Limits()

    @classmethod
    def of(cls, settings: Settings) -> Self:
        certificates = [settings.ca_file] if settings.ca_file else []
        memory_bytes = int(settings.task_memory_gib * 2**30) if settings.task_memory_gib else None
        return cls(
            sandbox=settings.sandbox,
            read=settings.sandbox_read + certificates,
            write=settings.sandbox_write,
            hosts=settings.sandbox_hosts,
            limits=Limits(memory_bytes, settings.task_processes),
        )

    def build(self) -> Sandbox:
        granted = Access(read=tuple(self.read), write=tuple(self.write))
        return Sandbox(self.sandbox, granted, granted_hosts=self.hosts, limits=self.limits)


class LastRun(Message):
    """How the session's last attempt was started: for a takeover, and for masking its diff after a crash."""

    brief: Brief
    confinement: Confinement


def keep_last_run(brief: Brief, settings: Settings) -> None:
    needed = brief.model_copy(update={"context": "", "summary": "", "prompts": [], "skills": [], "setup_secrets": {}})
    with contextlib.suppress(OSError):
        keep(LastRun(brief=needed, confinement=Confinement.of(settings)))
        if brief.private:
            path_of(brief.session_id, "chat").touch()


def keep(last: LastRun) -> None:
    """Write it encrypted, since it holds the agent's variables."""
    sealed = home_key.held.cipher.encrypt(last.model_dump_json().encode())
    write_private(path_of(last.brief.session_id, "run"), sealed.decode())


def has_run(session_id: str) -> bool:
    return any(path_of(session_id, suffix).exists() for suffix in ("run", "json"))


def last_run(session_id: str) -> LastRun | None:
    """Return None if the session has not run here, or if the key in use is not the one that it ran with."""
    with contextlib.suppress(FileNotFoundError, InvalidToken):
        return LastRun.model_validate_json(home_key.held.cipher.decrypt(path_of(session_id, "run").read_bytes()))
    with contextlib.suppress(FileNotFoundError, ValueError):
        return LastRun.model_validate_json(path_of(session_id, "json").read_bytes())
    return None


def forget(session_id: str) -> None:
    shutil.rmtree(path_of(session_id, "sealed"), ignore_errors=True)
    for suffix in ("run", "json", "open"):
        path_of(session_id, suffix).unlink(missing_ok=True)

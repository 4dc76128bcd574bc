"""What a home keeps about each session: who is using its worktree, and how to reopen its conversation."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Self

from pydantic import Field

from airside_chassis.home import try_lock, write_private
from airside_daemon.sandbox import Access, Sandbox
from airside_daemon.sandbox.limits import Limits
from airside_daemon.settings import Settings, state_folder
from airside_protocol.briefs import Brief
from airside_protocol.wire import Message


def _file(session_id: str, suffix: str) -> Path:
    return state_folder() / "sessions" / f"{Path(session_id).name}.{suffix}"


@contextlib.asynccontextmanager
async def locked(session_id: str) -> AsyncIterator[None]:
    """One user of a worktree at a time, among the daemons and takeovers of this home."""
    while (lock := try_lock(_file(session_id, "lock"))) is None:
        await asyncio.sleep(0.02)
    with lock:
        yield


def is_busy(session_id: str) -> bool:
    lock = try_lock(_file(session_id, "lock"))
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
    last = LastRun(brief=needed, confinement=Confinement.of(settings))
    with contextlib.suppress(OSError):
        write_private(_file(brief.session_id, "json"), last.model_dump_json())


def last_run(session_id: str) -> LastRun | None:
    try:
        return LastRun.model_validate_json(_file(session_id, "json").read_bytes())
    except FileNotFoundError:
        return None


def forget(session_id: str) -> None:
    _file(session_id, "json").unlink(missing_ok=True)

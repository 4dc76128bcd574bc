"""Child processes: started, watched, started again when they die, and stopped."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import psutil

from airside_cli.stack.state import Running, log_path
from airside_protocol.problems import Problem

STOP_SECONDS = 30
START_SECONDS = 600  # PostgreSQL may have a log to replay, and the server migrations to run
LOG_BYTES = 10 * 2**20
# On SIGTERM, PostgreSQL would wait for every client to leave, and the daemon for every agent to finish.
_STOP_SIGNALS = {"postgres": signal.SIGINT, "daemon": signal.SIGHUP}


def note(message: str) -> None:
    """A line in the supervisor's log, unless the disk is full."""
    with contextlib.suppress(OSError), log_path("supervisor").open("a", encoding="utf-8") as log:
        log.write(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {message}\n")


def last_words(name: str) -> str:
    """The line of a log that most likely says why its process ended."""
    with log_path(name).open("rb") as log:
        log.seek(max(0, log_path(name).stat().st_size - 4000))
        lines = log.read().decode(errors="replace").strip().splitlines() or ["it said nothing"]
    fatal = [line for line in lines[-6:] if "FATAL" in line or "PANIC" in line]
    return (fatal or lines)[-1].strip().rstrip(".")


def trim_log(name: str) -> None:
    """Children append to their logs themselves, so as to outlive a killed supervisor: hence copy and truncate."""
    path = log_path(name)
    with contextlib.suppress(OSError):
        if path.stat().st_size > LOG_BYTES:
            shutil.copyfile(path, path.with_suffix(".log.1"))
            os.truncate(path, 0)


def end_process(name: str, process: psutil.Process, patience: float = STOP_SECONDS) -> None:
    """Ask a process to stop, and kill it and its descendants if it will not."""

    def ended(seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
        return True

    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(_STOP_SIGNALS.get(name, signal.SIGTERM))
        process.resume()
        if not ended(patience):
            for member in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            ended(STOP_SECONDS)


def end_recorded() -> bool:
    """Stop all that the record names: the supervisor, then whatever outlived it. Says whether anything ran."""
    alive = Running.load().alive()
    if "supervisor" in alive:
        end_process("supervisor", alive["supervisor"], patience=4 * STOP_SECONDS)
    for name, process in reversed(Running.load().alive().items()):
        end_process(name, process)
    return bool(alive)


@dataclass
class Child:
    name: str
    command: list[str]
    is_ready: Callable[[int], Awaitable[bool]] | None = None
    before_start: Callable[[], None] | None = None
    options: dict[str, Any] = field(default_factory=dict)
    start_attempts: int = 1


class Children:
    def __init__(self, record: Running) -> None:
        self.record = record
        self._watchers: dict[str, asyncio.Task[None]] = {}
        self._processes: dict[str, asyncio.subprocess.Process] = {}

    async def start(self, child: Child) -> None:
        """Returns once the child is ready. From then on it is started again whenever it ends."""
        for _ in range(child.start_attempts):
            process = await self._spawn(child)
            if await self._becomes_ready(child, process):
                self._watchers[child.name] = asyncio.create_task(self._watch(child, process))
                return
            await asyncio.sleep(0.25)
        raise Problem(
            "start_failed", f"The {child.name} did not start: {last_words(child.name)} (see {log_path(child.name)})."
        )

    async def stop(self, name: str) -> None:
        if watcher := self._watchers.pop(name, None):
            watcher.cancel()
            await asyncio.wait([watcher])
        if process := self.record.alive().get(name):
            await asyncio.to_thread(end_process, name, process)
        if child := self._processes.pop(name, None):
            with contextlib.suppress(TimeoutError):  # asyncio complains if its loop closes before it hears of the exit
                await asyncio.wait_for(child.wait(), 1)

    async def stop_all(self) -> None:
        """Each process goes before those that it needs."""
        await self.stop("daemon")
        await self.stop("server")
        await asyncio.gather(*(self.stop(name) for name in ("postgres", "nats", "redis")))

    async def _spawn(self, child: Child) -> asyncio.subprocess.Process:
        if child.before_start:
            child.before_start()
        with log_path(child.name).open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *child.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0, **child.options
            )
        self._processes[child.name] = process
        with contextlib.suppress(OSError, psutil.NoSuchProcess):  # a full disk, or a child that ended at once
            self.record.add(child.name, process.pid)
        return process

    async def _becomes_ready(self, child: Child, process: asyncio.subprocess.Process) -> bool:
        deadline = time.monotonic() + START_SECONDS
        while process.returncode is None and time.monotonic() < deadline:
            if child.is_ready is None or await child.is_ready(process.pid):
                return True
            await asyncio.sleep(0.02)
        return False

    async def _watch(self, child: Child, process: asyncio.subprocess.Process) -> None:
        pause = 0.0
        while True:
            began = time.monotonic()
            code = await process.wait()
            pause = 0.1 if time.monotonic() - began > 10 else min(2 * pause + 0.1, 15)
            note(f"{child.name} ended with status {code}; starting it again in {pause:.1f} s")
            await asyncio.sleep(pause)
            try:
                process = await self._spawn(child)
            except OSError as error:
                note(f"{child.name} could not be started: {error}")

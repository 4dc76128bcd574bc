"""Keeps one task from taking the machine down: it caps the task's memory and processes, and has it killed first."""

import asyncio
import contextlib
import resource
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import psutil

from airside_daemon import marks
from airside_daemon.processes import ProcessTree
from airside_protocol.limits import MIB

_FIRST_SECONDS, _EVERY_SECONDS = 0.1, 0.5
_MEMORY_SHARE = 0.75
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_THREADS_PER_PROCESS = 8


def _machine_memory() -> int:
    sizes = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            sizes.append(int(file.read_text()))
    return min(sizes)


@dataclass(frozen=True)
class Limits:
    memory_bytes: int | None = None
    """By default, three quarters of the machine's or the container's."""
    processes: int = 1024

    async def watch(self, trees: Sequence[ProcessTree], tell: Callable[[str], None]) -> NoReturn:
        """Hold the processes of these trees, all together, to the limits. `tell` takes a sentence for the session."""
        memory_bytes = self.memory_bytes or int(_machine_memory() * _MEMORY_SHARE)
        known: set[int] = set()
        await asyncio.sleep(_FIRST_SECONDS)
        while True:
            pids = await asyncio.to_thread(marks.bearers, {tree.mark for tree in trees if tree.returncode is None})
            if len(pids) > self.processes:
                tell(f"The task had more than {self.processes:,} processes, so all of them were ended.")
                await asyncio.gather(*(tree.kill() for tree in trees))
            else:
                if ended := await asyncio.to_thread(self._hold, pids, pids - known, memory_bytes):
                    tell(f"The task used more than {memory_bytes // MIB:,} MiB of memory, so `{ended}` was ended.")
            known = pids
            await asyncio.sleep(_EVERY_SECONDS)

    def _hold(self, pids: set[int], new: set[int], memory_bytes: int) -> str | None:
        """End the largest process if all together are too large, and return its name."""
        used = {}
        for pid in pids:
            with contextlib.suppress(OSError, psutil.Error):
                memory = (process := psutil.Process(pid)).memory_info()
                used[process] = memory.rss - getattr(memory, "shared", 0)
                if pid in new and sys.platform == "linux":
                    self._tell_kernel(pid)
        if sum(used.values()) > memory_bytes:
            with contextlib.suppress(psutil.Error):
                name = (largest := max(used, key=used.__getitem__)).name()
                largest.kill()
                return name
        return None

    def _tell_kernel(self, pid: int) -> None:
        """For what grows faster than it can be watched. Children inherit both settings."""
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
        threads_now = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        most = threads_now + self.processes * _THREADS_PER_PROCESS
        if not 0 <= resource.prlimit(pid, resource.RLIMIT_NPROC)[1] <= most:
            resource.prlimit(pid, resource.RLIMIT_NPROC, (most, most))

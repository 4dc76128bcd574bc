"""Finding and ending all that descend from a process.

Each spawn gets a mark that its descendants inherit, whatever session or parent they move to. It is an environment
variable and, on Linux, also the value of a resource limit that the kernel does not use, which survives `env -i`.
"""

import contextlib
import functools
import os
import resource
import secrets
import signal
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import psutil

from airside_chassis.home import home_id

VARIABLE = "AIRSIDE_PROCESS_MARK"
_RLIMIT_LOCKS = 10
_PF_EXITING = 4
_SERIAL_BITS, _PID_BITS, _HOME_BITS = 22, 22, 18
_SWEEP_SECONDS = 5

live: set[int] = set()
"""The marks of this daemon's running children."""
_known: dict[tuple[int, int], int] = {}


@functools.cache
def _home_mark(_location: str | None) -> int:
    return zlib.crc32(home_id().encode()) % (1 << _HOME_BITS)


def new() -> int:
    """Names the home, this daemon and the spawn."""
    daemon = _home_mark(os.environ.get("AIRSIDE_HOME")) << _PID_BITS | os.getpid()
    return daemon << _SERIAL_BITS | secrets.randbits(_SERIAL_BITS)


def _mark_of(pid: int) -> int | None:
    """0 for a process that has none, and None if that cannot be told yet, as in the middle of an exec."""
    if sys.platform != "linux":
        return int(psutil.Process(pid).environ().get(VARIABLE, 0))
    limit = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    if limit >= 1 << _SERIAL_BITS and limit != resource.RLIM_INFINITY:
        return limit
    with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:  # noqa: PTH123 (runs for every process)
        variables = file.read()
    return int(variables.partition(f"{VARIABLE}=".encode())[2].partition(b"\0")[0] or 0) if variables else None


def _marked() -> list[tuple[int, int]]:
    """Each marked process's pid and mark. On Linux, a process is looked at once: a reused pid has a new inode."""
    global _known
    if sys.platform == "linux":
        everyone = [(int(entry.name), entry.inode()) for entry in os.scandir("/proc") if entry.name.isdigit()]
    else:
        everyone = [(pid, time.monotonic_ns()) for pid in psutil.pids()]
    found = {}
    for process in everyone:
        try:
            mark = _known.get(process)
            mark = _mark_of(process[0]) if mark is None else mark
        except (PermissionError, ProcessLookupError, FileNotFoundError, ValueError, psutil.Error):
            mark = 0  # gone, or someone else's
        except OSError:
            continue
        if mark is not None:
            found[process] = mark
    _known = found
    return [(pid, mark) for (pid, _), mark in found.items() if mark]


def _can_run(pid: int) -> bool:
    """Not once its last thread is exiting, though Linux may spend milliseconds more taking a sandbox apart."""
    if sys.platform != "linux":
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return not int(fields[6]) & _PF_EXITING or int(fields[17]) > 1


def _sweep(doomed: Callable[[int, int], bool]) -> int:
    """Kill marked processes until none is left, since one may fork while it is being found."""
    ended: set[int] = set()
    deadline = time.monotonic() + _SWEEP_SECONDS
    while time.monotonic() < deadline:
        found = False
        for pid, mark in _marked():
            with contextlib.suppress(OSError, psutil.Error):
                if doomed(mark, pid) and _can_run(pid):
                    os.kill(pid, signal.SIGKILL)
                    ended.add(pid)
                    found = True
        if not found:
            break
        time.sleep(0.001)
    return len(ended)


def stamp(pid: int, mark: int) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (mark, resource.RLIM_INFINITY))


def bearers(marks: set[int]) -> set[int]:
    """Return the ids of the processes that have one of these marks."""
    return {pid for pid, mark in _marked() if mark in marks}


def end(mark: int) -> int:
    return _sweep(lambda found, _: found == mark)


def end_orphans() -> int:
    """Kill what dead daemons of this home left behind, and say how many processes that was."""
    this_home = _home_mark(os.environ.get("AIRSIDE_HOME"))

    def orphaned(mark: int, pid: int) -> bool:
        home, daemon_pid = divmod(mark >> _SERIAL_BITS, 1 << _PID_BITS)
        if home != this_home or mark in live or pid == os.getpid():
            return False
        try:
            daemon = psutil.Process(daemon_pid)
            reused = daemon_pid == os.getpid() or daemon.create_time() > psutil.Process(pid).create_time()
            return reused or daemon.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return _sweep(orphaned)

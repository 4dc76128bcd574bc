"""Starting processes, and ending all that descend from them.

Each spawn gets a mark that its descendants inherit, whatever session or parent they move to. It is an environment
variable and, on Linux, also the value of a resource limit that the kernel does not use, which survives `env -i`.
"""

import asyncio
import contextlib
import functools
import os
import resource
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any, TypeVar

import psutil
import uvloop

from airside_chassis.home import home_id
from airside_protocol.limits import KIB, MIB

T = TypeVar("T")

MARK_VARIABLE = "AIRSIDE_PROCESS_MARK"
_RLIMIT_LOCKS = 10
_PF_EXITING = 4
_SERIAL_BITS, _PID_BITS, _HOME_BITS = 22, 22, 18
_SWEEP_SECONDS = 5
_PIPE_BYTES = 64 * KIB
_BUFFER_BYTES = MIB  # a child that prints faster than it is read is held back

_live_marks: set[int] = set()
_strangers: set[tuple[int, int]] = set()


def in_thread(work: Callable[[], T]) -> "asyncio.Future[T]":
    """A thread of its own, since waiting for many children would exhaust a pool."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(result)


@functools.cache
def _home_mark(_location: str | None) -> int:
    return zlib.crc32(home_id().encode()) % (1 << _HOME_BITS)


def _new_mark() -> int:
    """Names the home, this daemon and the spawn."""
    daemon = _home_mark(os.environ.get("AIRSIDE_HOME")) << _PID_BITS | os.getpid()
    return daemon << _SERIAL_BITS | secrets.randbits(_SERIAL_BITS)


def _mark_of(pid: int) -> int | None:
    """0 for a process that has none, and None if that cannot be told yet, as in the middle of an exec."""
    if sys.platform != "linux":
        return int(psutil.Process(pid).environ().get(MARK_VARIABLE, 0))
    limit = resource.prlimit(pid, _RLIMIT_LOCKS)[0]
    if limit >= 1 << _SERIAL_BITS and limit != resource.RLIM_INFINITY:
        return limit
    with open(f"/proc/{pid}/environ", "rb", buffering=0) as file:  # noqa: PTH123 (runs for every process)
        variables = file.read()
    return int(variables.partition(f"{MARK_VARIABLE}=".encode())[2].partition(b"\0")[0] or 0) if variables else None


def _marked() -> Iterator[tuple[int, int]]:
    """Each marked process's pid and mark. On Linux, a stranger is looked at once: a reused pid has a new inode."""
    if sys.platform == "linux":
        everyone = {(int(entry.name), entry.inode()) for entry in os.scandir("/proc") if entry.name.isdigit()}
    else:
        everyone = {(pid, time.monotonic_ns()) for pid in psutil.pids()}
    _strangers.intersection_update(everyone)
    for process in everyone - _strangers:
        try:
            mark = _mark_of(process[0])
        except (PermissionError, ProcessLookupError, FileNotFoundError, ValueError, psutil.Error):
            mark = 0  # gone, or someone else's
        except OSError:
            continue
        if mark:
            yield process[0], mark
        elif mark == 0:
            _strangers.add(process)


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


async def end_orphans() -> int:
    """Kill what dead daemons of this home left behind, and say how many processes that was."""
    this_home = _home_mark(os.environ.get("AIRSIDE_HOME"))

    def orphaned(mark: int, pid: int) -> bool:
        home, daemon_pid = divmod(mark >> _SERIAL_BITS, 1 << _PID_BITS)
        if home != this_home or mark in _live_marks or pid == os.getpid():
            return False
        try:
            daemon = psutil.Process(daemon_pid)
            reused = daemon_pid == os.getpid() or daemon.create_time() > psutil.Process(pid).create_time()
            return reused or daemon.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return await in_thread(lambda: _sweep(orphaned))


def _kill_group(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)


@contextlib.contextmanager
def _collected(pipe: IO[bytes] | None) -> Iterator["asyncio.Future[bytes]"]:
    """All that comes through the pipe. A thread or a transport for each would cost as much as the program."""
    loop = asyncio.get_running_loop()
    whole, chunks = loop.create_future(), []
    if pipe is None:
        whole.set_result(b"")
        yield whole
        return

    def read() -> None:
        if chunk := os.read(pipe.fileno(), _PIPE_BYTES):
            chunks.append(chunk)
        elif not whole.done():
            loop.remove_reader(pipe.fileno())
            whole.set_result(b"".join(chunks))

    with pipe:
        loop.add_reader(pipe.fileno(), read)
        try:
            yield whole
        finally:
            loop.remove_reader(pipe.fileno())


async def run(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
) -> "subprocess.CompletedProcess[bytes]":
    """Run a trusted program, such as git, to its end. Cancelling kills it with its descendants.

    The subprocess module starts it with vfork, which is several times quicker than the event loop's fork.
    """
    mark = _new_mark()
    with contextlib.ExitStack() as files:
        if stdin and isinstance(stdin, bytes):
            given = files.enter_context(tempfile.TemporaryFile())
            given.write(stdin)
            given.seek(0)
            stdin = given
        child = subprocess.Popen(
            argv,
            env={**env, MARK_VARIABLE: str(mark)},
            cwd=cwd,
            stdin=subprocess.DEVNULL if isinstance(stdin, bytes) else stdin,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    _live_marks.add(mark)
    try:
        with _collected(child.stdout) as output, _collected(child.stderr) as errors:
            # It closes its pipes by exiting, so the wait is over at once.
            done = await output, await errors, child.wait()
    except asyncio.CancelledError:
        _kill_group(child)
        await in_thread(lambda: (child.wait(), _sweep(lambda found, _: found == mark)))
        raise
    finally:
        _live_marks.discard(mark)
    return subprocess.CompletedProcess(argv, done[2], *done[:2])


class ProcessTree:
    """A process and its descendants, none of which outlives it."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str],
        restrict_thread: Callable[[], None] | None = None,
        **options: Any,
    ) -> None:
        mark = _new_mark()
        started: Future[subprocess.Popen[bytes]] = Future()

        # One thread starts the child and waits for it: bubblewrap dies with the thread that started it.
        def supervise() -> int:
            try:
                if restrict_thread:
                    restrict_thread()
                child = subprocess.Popen(argv, env={**env, MARK_VARIABLE: str(mark)}, start_new_session=True, **options)
            except Exception as error:
                started.set_exception(error)
                return 127
            _live_marks.add(mark)
            if sys.platform == "linux":
                with contextlib.suppress(OSError, ValueError):
                    resource.prlimit(child.pid, _RLIMIT_LOCKS, (mark, resource.RLIM_INFINITY))
            started.set_result(child)
            status = child.wait()
            _kill_group(child)
            _sweep(lambda found, _: found == mark)
            _live_marks.discard(mark)
            return status

        self._ended = in_thread(supervise)
        self._child = started.result()
        self.pid = self._child.pid

    @property
    def returncode(self) -> int | None:
        return self._child.returncode

    async def wait(self) -> int:
        """Returns once the process has exited and whatever it left running is dead."""
        return await asyncio.shield(self._ended)

    async def kill(self) -> None:
        if self.returncode is None:
            _kill_group(self._child)
        await self.wait()


def _handed_over(pipe: IO[bytes] | None) -> IO[bytes]:
    """uvloop closes a pipe's descriptor and then its file, by when another thread may have been given the number."""
    assert pipe
    with pipe:
        closes_itself = not isinstance(asyncio.get_running_loop(), uvloop.Loop)
        return os.fdopen(os.dup(pipe.fileno()), pipe.mode, buffering=0, closefd=closes_itself)


async def _reader(pipe: IO[bytes] | None) -> asyncio.StreamReader:
    reader = asyncio.StreamReader(limit=_BUFFER_BYTES)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), _handed_over(pipe))
    return reader


async def _writer(pipe: IO[bytes] | None) -> asyncio.StreamWriter:
    loop = asyncio.get_running_loop()
    protocol = asyncio.StreamReaderProtocol(asyncio.StreamReader())
    transport, _ = await loop.connect_write_pipe(lambda: protocol, _handed_over(pipe))
    return asyncio.StreamWriter(transport, protocol, None, loop)


class Process(ProcessTree):
    """A process tree with pipes."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    async def connect(self) -> None:
        self.stdin = await _writer(self._child.stdin)
        self._ended.add_done_callback(lambda _: self.stdin.close())
        self.stdout = await _reader(self._child.stdout)
        self.stderr = await _reader(self._child.stderr)


async def spawn(argv: Sequence[str], *, env: Mapping[str, str], cwd: Path | None = None, **options: Any) -> Process:
    pipe = subprocess.PIPE
    process = Process(argv, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, **options)
    try:
        await process.connect()
    except BaseException:
        await process.kill()
        raise
    return process

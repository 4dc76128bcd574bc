"""Starting processes, none of whose descendants outlives them."""

import asyncio
import contextlib
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any, TypeVar

import uvloop

from airside_daemon import marks
from airside_protocol.limits import KIB, MIB

T = TypeVar("T")

_PIPE_BYTES = 64 * KIB
_BUFFER_BYTES = MIB  # a child that prints faster than it is read is held back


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


def hide_from_ps(secret: str) -> None:
    """Blank a secret in this process's own arguments, which every process can read, even under Landlock."""
    with contextlib.suppress(OSError), Path("/proc/self/mem").open("r+b", buffering=0) as memory:
        start = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[45])  # `arg_start` in proc(5)
        arguments = Path("/proc/self/cmdline").read_bytes()
        os.pwrite(memory.fileno(), arguments.replace(secret.encode(), b"*" * len(secret)), start)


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
    mark = marks.new()
    with contextlib.ExitStack() as files:
        if stdin and isinstance(stdin, bytes):
            given = files.enter_context(tempfile.TemporaryFile())
            given.write(stdin)
            given.seek(0)
            stdin = given
        child = subprocess.Popen(
            argv,
            env={**env, marks.VARIABLE: str(mark)},
            cwd=cwd,
            stdin=subprocess.DEVNULL if isinstance(stdin, bytes) else stdin,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    marks.live.add(mark)
    try:
        with _collected(child.stdout) as output, _collected(child.stderr) as errors:
            # It closes its pipes by exiting, so the wait is over at once.
            done = await output, await errors, child.wait()
    except asyncio.CancelledError:
        _kill_group(child)
        await in_thread(lambda: (child.wait(), marks.end(mark)))
        raise
    finally:
        marks.live.discard(mark)
    return subprocess.CompletedProcess(argv, done[2], *done[:2])


class ProcessTree:
    """A process and its descendants, none of which outlives it."""

    def __init__(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str],
        **options: Any,
    ) -> None:
        mark = self.mark = marks.new()
        started: Future[subprocess.Popen[bytes]] = Future()

        # One thread starts the child and waits for it: bubblewrap dies with the thread that started it.
        def supervise() -> int:
            try:
                child = subprocess.Popen(
                    argv, env={**env, marks.VARIABLE: str(mark)}, start_new_session=True, **options
                )
            except Exception as error:
                started.set_exception(error)
                return 127
            marks.live.add(mark)
            marks.stamp(child.pid, mark)
            started.set_result(child)
            status = child.wait()
            _kill_group(child)
            marks.end(mark)
            marks.live.discard(mark)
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

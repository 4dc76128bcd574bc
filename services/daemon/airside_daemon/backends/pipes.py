"""The pipes of one CLI process: messages and replies go through them, and events come out in order."""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

import orjson
import structlog

from airside_daemon.backends import events
from airside_daemon.backends.causes import cause_of
from airside_daemon.backends.interface import Emit
from airside_daemon.backends.lines import Json, parse, read_lines, shown

log = structlog.get_logger()

MESSAGE_CHARACTERS = 1000
MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
"""What reading a message of the wrong shape raises."""


class CliError(Exception):
    """The CLI refused a request, or exited before it answered."""

    def __init__(self, message: str, status: object = None, *, exited: bool = False) -> None:
        super().__init__(message.strip())
        self.exited = exited
        self.cause = cause_of(message[: 4 * MESSAGE_CHARACTERS], status)


Reply = Callable[[Json | CliError], None]


class Pipes(ABC):
    """Each message is handled without waiting: `emit` only queues its events."""

    def __init__(self, emit: Emit) -> None:
        self._listener = emit
        self._outbox: deque[events.Event] = deque()
        self._flushing = asyncio.Lock()
        self._stdin: asyncio.StreamWriter | None = None
        self.exit: CliError | None = None
        self._complaints: deque[str] = deque(maxlen=10)
        self._replies: dict[str, Reply] = {}

    @abstractmethod
    def receive(self, message: Json) -> None: ...

    def attach(
        self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader, stderr: asyncio.StreamReader
    ) -> asyncio.Task[None]:
        self._stdin = stdin
        return asyncio.create_task(self._read(stdout, stderr))

    async def close(self) -> None:
        if self._stdin:
            self._stdin.close()

    def send(self, message: Json | bytes) -> None:
        if self._stdin and not self._stdin.is_closing():
            self._stdin.write(message if isinstance(message, bytes) else orjson.dumps(message) + b"\n")

    def expect(self, request_id: str, reply: Reply) -> None:
        self._replies[request_id] = reply

    def settle(self, request_id: object, outcome: Json | CliError) -> None:
        if reply := self._replies.pop(str(request_id), None):
            reply(outcome)

    def refuse_requests(self, error: CliError) -> None:
        for request_id in list(self._replies):
            self.settle(request_id, error)

    async def reply_to(self, request_id: str) -> Json:
        if self.exit:
            raise self.exit
        future: asyncio.Future[Json | CliError] = asyncio.get_running_loop().create_future()
        self.expect(request_id, lambda outcome: None if future.done() else future.set_result(outcome))
        if isinstance(outcome := await future, CliError):
            raise outcome
        return outcome

    def emit(self, event: events.Event) -> None:
        self._outbox.append(event)

    def read_line(self, line: str) -> None:
        if (message := parse(line)) is not None:
            self.receive(message)
        elif line.strip():
            self._complaints.append(line[:MESSAGE_CHARACTERS])

    def output_ended(self, error: CliError) -> None:
        self.refuse_requests(error)

    async def _read(self, stdout: asyncio.StreamReader, stderr: asyncio.StreamReader) -> None:
        complaining = asyncio.create_task(self._read_complaints(stderr))
        try:
            async for lines in read_lines(stdout):
                self.emit(events.RawLines(list(map(shown, lines))))
                for line in lines:
                    try:
                        self.read_line(line)
                    except MALFORMED as error:
                        log.debug("ignored a malformed line", error=type(error).__name__)
                await self.flush(reading=True)
            await asyncio.wait([complaining], timeout=1)  # its last words say why it exited
        finally:
            complaining.cancel()
        self.exit = CliError("\n".join(self._complaints), exited=True)
        self.output_ended(self.exit)
        await self.flush(reading=True)

    async def _read_complaints(self, stderr: asyncio.StreamReader) -> None:
        async for lines in read_lines(stderr):
            if complaints := [line for line in lines if line.strip()]:
                self._complaints.extend(line[:MESSAGE_CHARACTERS] for line in complaints)
                self.emit(events.RawLines(list(map(shown, complaints))))
                await self.flush(reading=True)

    async def flush(self, *, reading: bool = False) -> None:
        """Only the readers wait for the listener, which may itself be waiting for any other caller."""
        if self._flushing.locked() and not reading:
            return
        async with self._flushing:
            while self._outbox:
                await self._listener(self._outbox.popleft())

"""An attempt's numbered reports, on disk until the server has them.

The file starts with a `Header` line; each later line is `<number> <report as JSON>`. While the disk is full,
reports wait in memory instead, and are sent from there.
"""

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from airside_protocol.limits import KIB, MIB
from airside_protocol.reports import Report
from airside_protocol.wire import AttemptId, Message

BATCH_BYTES = 256 * KIB
BATCH_REPORTS = 500
MEMORY_BYTES = 8 * MIB
_RECLAIM_BYTES = MIB
_FINISHED = b'{"kind":"finished"'


class Header(Message):
    attempt: AttemptId
    session_id: str
    movable: bool


class Entry(NamedTuple):
    number: int
    json: bytes

    @property
    def is_last(self) -> bool:
        return self.json.startswith(_FINISHED)


class Spool:
    def __init__(self, path: Path, header: Header) -> None:
        self.header = header
        self.finished = False
        self._path = path
        self._header_line = header.model_dump_json().encode() + b"\n"
        self._file: int | None = None
        self._size = 0
        self._unsent_from = len(self._header_line)
        self._unwritten: deque[bytes] = deque()
        self._unwritten_bytes = 0
        self._count = 0
        self._stored = 0
        self._hurried = 0
        """The number of the last report that should wait no longer."""
        self._due = asyncio.Event()
        self._shrank = asyncio.Event()

    @classmethod
    def create(cls, folder: Path, header: Header) -> Self:
        return cls(folder / f"{os.urandom(8).hex()}.spool", header)

    @classmethod
    def left_in(cls, folder: Path) -> Iterator[Self]:
        """The spools of an earlier run, each without the line that its crash may have torn."""
        for path in sorted(folder.glob("*.spool")):
            with path.open("rb") as file:
                try:
                    spool = cls(path, Header.model_validate_json(file.readline()))
                except ValueError:
                    path.unlink()
                    continue
                spool._size = spool._unsent_from = file.tell()
                for line in file:
                    number, _, json = line.partition(b" ")
                    if not (number.isdigit() and json.endswith(b"}\n") and b"\0" not in json):
                        break
                    spool._size += len(line)
                    spool._count, spool.finished = int(number), json.startswith(_FINISHED)
            spool._hurried, spool._file = spool._count, os.open(path, os.O_RDWR)
            os.ftruncate(spool._file, spool._size)
            yield spool

    def append(self, report: Report) -> None:
        """It stays in memory until the next `write`, and on this machine until the next `hurry`."""
        self._count += 1
        self.finished = report.kind == "finished"
        line = b"%d %b\n" % (self._count, report.model_dump_json(exclude_none=report.kind == "activity").encode())
        self._unwritten.append(line)
        self._unwritten_bytes += len(line)

    def hurry(self) -> None:
        """Have the courier take all that is here."""
        self._hurried = self._count
        self._due.set()

    def write(self) -> None:
        if not self._unwritten:
            return
        with contextlib.suppress(OSError):
            if self._file is None:
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            if not self._size:
                self._extend(self._file, self._header_line)
            self._extend(self._file, b"".join(self._unwritten))
            self._unwritten.clear()
            self._unwritten_bytes = 0

    def _extend(self, file: int, line: bytes) -> None:
        if os.pwrite(file, line, self._size) < len(line):
            os.ftruncate(file, self._size)
            raise OSError("the disk is full")
        self._size += len(line)

    async def room(self) -> None:
        """Waits while neither the disk nor the server takes reports, which holds back the agent's output."""
        while self._unwritten_bytes > MEMORY_BYTES:
            self.write()
            if self._unwritten:
                self._shrank.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._shrank.wait(), 1)

    @property
    def drained(self) -> bool:
        return self._stored >= self._count

    @property
    def is_behind(self) -> bool:
        return self._stored < self._hurried

    async def wait_for_reports(self) -> None:
        while not self.is_behind:
            self._due.clear()
            await self._due.wait()

    def batch(self) -> list[Entry]:
        """The oldest reports that the server lacks."""
        entries: list[Entry] = []
        size = 0
        for line in self._unsent():
            number, _, json = line.partition(b" ")
            if entries and (size + len(json) > BATCH_BYTES or len(entries) == BATCH_REPORTS):
                break
            entries.append(Entry(int(number), json))
            size += len(json)
        return entries

    def _unsent_on_disk(self) -> Iterator[bytes]:
        if self._file is not None and self._unsent_from < self._size:
            with os.fdopen(os.dup(self._file), "rb") as file:
                file.seek(self._unsent_from)
                yield from file

    def _unsent(self) -> Iterator[bytes]:
        yield from self._unsent_on_disk()
        yield from self._unwritten

    def mark_stored(self, count: int) -> None:
        """The server may have more than is here, if the last reports before a crash never reached the disk."""
        self._stored, self._count = count, max(count, self._count)
        if self.drained:
            self._unsent_from = max(self._size, self._unsent_from)
        for line in self._unsent_on_disk():
            if _number(line) > count:
                break
            self._unsent_from += len(line)
        while self._unwritten and _number(self._unwritten[0]) <= count:
            self._unwritten_bytes -= len(self._unwritten.popleft())
        if self._file is not None and self.drained and not self.finished and self._size > _RECLAIM_BYTES:
            self._size = self._unsent_from = len(self._header_line)
            os.ftruncate(self._file, self._size)
        self._shrank.set()

    async def sync(self) -> None:
        """Makes what is written outlast a power cut."""
        self.write()
        with contextlib.suppress(OSError):
            if self._file is not None:
                await asyncio.to_thread(os.fsync, self._file)

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
        if self._file is not None:
            os.close(self._file)
            self._file = None


def _number(line: bytes) -> int:
    return int(line[: line.index(b" ")])

"""Fans the event log out to this replica's listeners. Each event is read and encoded once, however many listen."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

from airside_chassis.duties import Duty
from airside_chassis.service import Service
from airside_protocol import limits, subjects
from airside_store.database import Database, Row
from airside_store.events import log

PING_SECONDS = 10
_READ_ROWS = 200
_BACKLOG_BYTES = 16 * limits.MIB


@dataclass(slots=True)
class Frame:
    position: int
    json: str
    is_notice: bool = False
    server_sent: bytes = field(init=False)

    def __post_init__(self) -> None:
        self.server_sent = f"id: {self.position}\ndata: {self.json}\n\n".encode()


def _notice(type: str, position: int) -> Frame:
    return Frame(position, f'{{"type":"{type}","cursor":"{position}"}}', is_notice=True)


class Listener:
    """One that falls too far behind is dropped. It loses nothing, since it can resume from its cursor."""

    def __init__(self, actor_id: str, wants: Callable[[Row], bool]) -> None:
        self._actor_id, self._wants = actor_id, wants
        self._backlog: list[Frame] = []
        self._backlog_bytes = 0
        self._ready = asyncio.Event()
        self.ended = False

    def hears(self, event: Row) -> bool:
        return event["private_to"] in (None, self._actor_id) and self._wants(event)

    def push(self, frame: Frame) -> None:
        if self._backlog_bytes > _BACKLOG_BYTES:
            self.end()
        elif not self.ended:
            self._backlog.append(frame)
            self._backlog_bytes += len(frame.json)
            self._ready.set()

    def end(self) -> None:
        self.ended, self._backlog = True, []
        self._ready.set()

    async def take(self) -> list[Frame]:
        await self._ready.wait()
        self._ready.clear()
        frames, self._backlog, self._backlog_bytes = self._backlog, [], 0
        return frames


@dataclass(slots=True)
class _Channel:
    position: int
    listeners: set[Listener] = field(default_factory=set)


class Feed:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._channels: dict[str, _Channel] = {}
        self._reader = Duty("feed", self._read, every=db.clocks.sweep)

    @classmethod
    async def start(cls, service: Service) -> Self:
        feed = cls(service.db)
        await service.on(subjects.EVENTS, lambda _: feed._reader.wake())
        service.spawn(feed._reader.run)
        service.spawn(Duty("ping", feed._ping, every=PING_SECONDS).run)
        return feed

    async def _ping(self) -> None:
        for channel in self._channels.values():
            ping = _notice("ping", channel.position)
            for listener in channel.listeners:
                listener.push(ping)

    async def _read(self) -> bool:
        channels = dict(self._channels)
        if len(channels) > 2:  # cheaper to ask once which have news than to ask each
            news = await log.active_workspaces(self._db, min(channel.position for channel in channels.values()))
            for quiet in channels.keys() - news["ids"]:
                channels.pop(quiet).position = news["head"]
        more = False
        for workspace_id, channel in channels.items():
            events = await log.read(self._db, workspace_id, channel.position, _READ_ROWS)
            for event in events:
                frame = Frame(event["position"], event["resource"])
                channel.position = frame.position
                for listener in channel.listeners:
                    if listener.hears(event):
                        listener.push(frame)
            more |= len(events) == _READ_ROWS
        return more

    @contextlib.contextmanager
    def _joined(self, workspace_id: str, listener: Listener, head: int) -> Iterator[int]:
        """Gives the position after which the listener is sent everything."""
        channel = self._channels.setdefault(workspace_id, _Channel(head))
        channel.listeners.add(listener)
        self._reader.wake()
        try:
            yield channel.position
        finally:
            channel.listeners.discard(listener)
            if not channel.listeners:
                del self._channels[workspace_id]

    async def frames(
        self, workspace_id: str, listener: Listener, after: int | None
    ) -> AsyncGenerator[list[Frame], None]:
        """First `ready`, or `reset` if the cursor is too old to resume from; then what was missed; then the news."""
        bounds = await log.bounds(self._db)
        stale = after is not None and not bounds["pruned"] <= after <= bounds["head"]
        position: int = bounds["head"] if after is None or stale else after
        with self._joined(workspace_id, listener, bounds["head"]) as joined_at:
            yield [_notice("reset" if stale else "ready", position)]
            while position < joined_at and not listener.ended:
                missed = await log.read(self._db, workspace_id, position, _READ_ROWS)
                position = missed[-1]["position"] if missed else joined_at
                yield [Frame(event["position"], event["resource"]) for event in missed if listener.hears(event)]
            while not listener.ended:
                yield [frame for frame in await listener.take() if frame.position > position or frame.is_notice]

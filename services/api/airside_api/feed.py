"""Fans the event log out to this replica's listeners. Each event is read and encoded once, however many listen."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from websockets import frames

from airside_api.wires import Wire
from airside_chassis.duties import Duty
from airside_chassis.service import Service
from airside_protocol import limits, subjects
from airside_store.database import Caller, Database, Row
from airside_store.events import log

PING_SECONDS = 10
_READ_ROWS = 100
_BACKLOG_BYTES = 16 * limits.MIB
_FOR_ADMINS = ("invitation.", "webhook.")
_FOR_MEMBERS = ("machine.", "enrolment.", "app.", "connector.")


@dataclass
class Frame:
    position: int
    json: str

    @cached_property
    def server_sent(self) -> bytes:
        return f"id: {self.position}\ndata: {self.json}\n\n".encode()

    @cached_property
    def http_chunk(self) -> bytes:
        return b"%x\r\n%b\r\n" % (len(self.server_sent), self.server_sent)

    @cached_property
    def websocket_message(self) -> bytes:
        return frames.Frame(frames.Opcode.TEXT, self.json.encode()).serialize(mask=False)


def _signal(type: str, position: int) -> Frame:
    return Frame(position, f'{{"type":"{type}","cursor":"{position}"}}')


class Listener:
    """One that falls too far behind is ended. It loses nothing, since it can resume from its cursor."""

    def __init__(
        self, caller: Caller, wants: Callable[[Row], bool] | None, wire: Wire, encode: Callable[[Frame], bytes]
    ) -> None:
        self.caller, self.wants, self._wire, self._encode = caller, wants, wire, encode
        self._hidden = () if caller.is_admin else _FOR_ADMINS if caller.type == "member" else _FOR_ADMINS + _FOR_MEMBERS
        self.position = 0
        """It reads events up to here from the log, and is pushed the later ones."""
        self.admitted_at = 0
        """The head of the log when its rights were read."""
        self.ended = False
        self._backlog: list[Frame] = []
        self._backlog_bytes = 0
        self._ready = asyncio.Event()
        self._idle = False
        """All that came before is on the wire, so the next frame can follow it directly."""

    def hears(self, event: Row) -> bool:
        if event["audience"] is not None and self.caller.actor_id not in event["audience"]:
            return False
        return (not self.wants or self.wants(event)) and not event["type"].startswith(self._hidden)

    def is_unseated_by(self, event: Row) -> bool:
        """The event changed its rights. It must connect again, to be judged afresh."""
        return event["position"] > self.admitted_at and event["subject_id"] in (
            self.caller.member_id,
            self.caller.task_id,
        )

    def push(self, frame: Frame) -> None:
        if self._idle and self._wire.write(self._encode(frame)):
            return
        self._idle = False
        if self._backlog_bytes > _BACKLOG_BYTES:
            self._backlog, self._backlog_bytes = [], 0
            self.end()
        elif not self.ended:
            self._backlog.append(frame)
            self._backlog_bytes += len(frame.json)
            self._ready.set()

    def end(self) -> None:
        if not self.ended:
            self.ended, self._idle = True, False
            self._ready.set()
            self._wire.hang_up_soon()

    async def news(self) -> AsyncGenerator[list[Frame], None]:
        while self._backlog or not self.ended:
            self._idle = not self._backlog
            await self._ready.wait()
            self._ready.clear()
            batch, self._backlog, self._backlog_bytes = self._backlog, [], 0
            yield batch


@dataclass(slots=True)
class _Channel:
    position: int
    listeners: set[Listener] = field(default_factory=set)

    def publish(self, event: Row) -> None:
        frame = Frame(event["position"], event["resource"])
        self.position = frame.position
        for listener in self.listeners:
            if frame.position > listener.position and listener.hears(event):
                listener.push(frame)
        if event["changes_rights"]:
            for listener in self.listeners:
                if listener.is_unseated_by(event):
                    listener.end()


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
            ping = _signal("ping", channel.position)
            for listener in channel.listeners:
                listener.push(ping if listener.position <= ping.position else _signal("ping", listener.position))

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
                channel.publish(event)
                if len(event["resource"]) > limits.SHOWN_BYTES:
                    await asyncio.sleep(0)  # so that a client which keeps up never overflows
            more |= len(events) == _READ_ROWS
        return more

    @contextlib.contextmanager
    def _joined(self, listener: Listener, after: int) -> Iterator[None]:
        """From here on the listener is pushed everything past its `position`."""
        workspace_id = listener.caller.workspace_id
        if workspace_id not in self._channels:
            self._channels[workspace_id] = _Channel(listener.admitted_at)
            self._reader.wake()
        channel = self._channels[workspace_id]
        listener.position = max(after, channel.position)
        channel.listeners.add(listener)
        try:
            yield
        finally:
            channel.listeners.discard(listener)
            if not channel.listeners:
                del self._channels[workspace_id]

    async def frames(self, listener: Listener, after: int | None) -> AsyncGenerator[list[Frame], None]:
        """First `ready`, or `reset` if the cursor is too old to resume from; then what was missed; then the news."""
        bounds = await log.bounds(self._db)
        listener.admitted_at = bounds["head"]
        stale = after is not None and not bounds["pruned"] <= after <= bounds["head"]
        position: int = bounds["head"] if after is None or stale else after
        with self._joined(listener, position):
            yield [_signal("reset" if stale else "ready", position)]
            while position < listener.position:
                rows = await log.read(self._db, listener.caller.workspace_id, position, _READ_ROWS)
                if listener.ended or (await log.bounds(self._db))["pruned"] > position:
                    return  # it will be told on its return if what it needs has just been pruned
                missed = [event for event in rows if event["position"] <= listener.position]
                position = missed[-1]["position"] if len(missed) == _READ_ROWS else listener.position
                yield [Frame(event["position"], event["resource"]) for event in missed if listener.hears(event)]
            async with contextlib.aclosing(listener.news()) as news:
                async for batch in news:
                    yield batch

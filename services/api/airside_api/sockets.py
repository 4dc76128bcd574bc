"""Ends a long-lived connection when whoever opened it loses their access, or the service stops."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, Self

from airside_chassis.beats import on_the_beat
from airside_chassis.service import Service
from airside_protocol import subjects
from airside_protocol.problems import Problem
from airside_store.database import UNAVAILABLE

_RECHECK_SECONDS = 60
"""The backstop for a lost message, and for a token that simply expires."""
_BEAT_SECONDS = 10


async def until_first(*directions: Coroutine[Any, Any, object]) -> None:
    """Run both halves of a connection until either ends."""
    tasks = [asyncio.create_task(direction) for direction in directions]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()


class Sockets:
    def __init__(self, stopping: asyncio.Event) -> None:
        self._stopping = stopping
        self._doubts: defaultdict[str, set[asyncio.Event]] = defaultdict(set)

    @classmethod
    async def start(cls, service: Service) -> Self:
        sockets = cls(service.stopping)
        await service.on(subjects.REVOKED, lambda holder_id: sockets._doubt(holder_id.decode()))
        service.spawn(sockets._end_all, drains=True)
        return sockets

    def _doubt(self, holder_id: str) -> None:
        for doubt in self._doubts.get(holder_id, ()):
            doubt.set()

    async def _end_all(self) -> None:
        await self._stopping.wait()
        for holder_id in self._doubts:
            self._doubt(holder_id)

    @contextlib.asynccontextmanager
    async def guard(
        self, holder_id: str, check: Callable[[], Awaitable[object]], end: Callable[[], object]
    ) -> AsyncIterator[None]:
        """Call `end` once `check` raises a problem. `holder_id` is the actor or the machine."""
        doubt = asyncio.Event()
        self._doubts[holder_id].add(doubt)
        watching = asyncio.create_task(self._watch(doubt, check, end))
        try:
            yield
        finally:
            watching.cancel()
            self._doubts[holder_id].discard(doubt)
            if not self._doubts[holder_id]:
                del self._doubts[holder_id]

    async def _watch(
        self, doubt: asyncio.Event, check: Callable[[], Awaitable[object]], end: Callable[[], object]
    ) -> None:
        with contextlib.suppress(Problem):
            while not self._stopping.is_set():
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(doubt.wait(), on_the_beat(_RECHECK_SECONDS, _BEAT_SECONDS))
                doubt.clear()
                with contextlib.suppress(*UNAVAILABLE):
                    await check()
        end()

"""One query for all the lookups that arrive together."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Batcher(Generic[K, V]):
    """A lookup runs at once if none is under way, and otherwise with the next batch.

    Nothing is cached: each answer comes from a query that began after it was asked for.
    """

    def __init__(self, fetch: Callable[[list[K]], Awaitable[Sequence[V]]]) -> None:
        self._fetch = fetch
        self._waiting: dict[K, list[asyncio.Future[V]]] = {}
        self._running: asyncio.Task[None] | None = None

    def get(self, key: K) -> asyncio.Future[V]:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, []).append(answer)
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())
        return answer

    async def _run(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, {}
            await self._answer(batch)

    async def _answer(self, batch: dict[K, list[asyncio.Future[V]]]) -> None:
        values: Sequence[Any]
        try:
            values = await self._fetch(list(batch))
        except Exception as error:
            values = [error] * len(batch)
        for answers, value in zip(batch.values(), values, strict=True):
            for answer in answers:
                if answer.cancelled():
                    continue
                if isinstance(value, Exception):
                    answer.set_exception(value)
                else:
                    answer.set_result(value)

"""Background work that runs when it is woken, with a timer as the backstop."""

import asyncio
from collections.abc import Awaitable, Callable

import structlog

from airside_chassis.beats import on_the_beat
from airside_store.database import UNAVAILABLE

log = structlog.get_logger()

_BEAT_SECONDS = 2

Work = Callable[[], Awaitable[bool | None]]
"""Returns True if there is more to do at once."""


class Duty:
    """Wakes that come while it runs merge into one more run.

    They gather for `rest` seconds after a run, or for `lag` seconds before one, which lets urgent work go first.
    """

    def __init__(self, name: str, work: Work, every: float, rest: float = 0, lag: float = 0) -> None:
        self.name, self._work, self._every, self._rest, self._lag = name, work, every, rest, lag
        self._woken = asyncio.Event()
        self.on_failure: Callable[[], None] = lambda: None

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            if await self._try():
                continue
            await asyncio.sleep(self._rest)
            timer = asyncio.get_running_loop().call_later(on_the_beat(self._every, _BEAT_SECONDS), self.wake)
            await self._woken.wait()
            timer.cancel()
            if self._lag:
                await asyncio.sleep(self._lag)

    async def _try(self) -> bool | None:
        try:
            return await self._work()
        except UNAVAILABLE as error:
            log.warning("duty postponed", duty=self.name, reason=repr(error))
        except Exception:
            log.exception("duty failed", duty=self.name)
        self.on_failure()
        return False

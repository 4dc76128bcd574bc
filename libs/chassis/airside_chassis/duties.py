"""Background work that runs when it is woken, with a timer as the backstop."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

import structlog

from airside_store.database import UNAVAILABLE

log = structlog.get_logger()

Work = Callable[[], Awaitable[bool | None]]
"""Returns True if there is more to do at once."""


class Duty:
    """Wakes that come while it runs merge into one more run, and `rest` lets them gather under load."""

    def __init__(self, name: str, work: Work, every: float, rest: float = 0) -> None:
        self.name, self._work, self._every, self._rest = name, work, every, rest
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
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._every):
                    await self._woken.wait()

    async def _try(self) -> bool | None:
        try:
            return await self._work()
        except UNAVAILABLE as error:
            log.warning("duty postponed", duty=self.name, reason=repr(error))
        except Exception:
            log.exception("duty failed", duty=self.name)
        self.on_failure()
        return False

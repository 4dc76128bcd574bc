"""All the work of one connector, in the one replica that holds it."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable

import aiohttp
import structlog

from airside_chassis.outbound import explain
from airside_connectors import intake, publishing, replying
from airside_connectors.interface import Refused, Unavailable
from airside_connectors.link import StoredLink
from airside_protocol.problems import Problem
from airside_store.connectors import triggers
from airside_store.database import UNAVAILABLE

log = structlog.get_logger()

_STEADY_SECONDS = 60


def describe(error: Exception) -> str:
    if isinstance(error, Unavailable | Refused | Problem):
        return str(error)
    if isinstance(error, (aiohttp.ClientError, *UNAVAILABLE)):
        return explain(error)
    log.error("connector failed", exc_info=error)
    return f"Something unexpected went wrong ({type(error).__name__}); the server's log has more."


class Runner:
    def __init__(self, link: StoredLink) -> None:
        self.link = link
        self._woken = {part: asyncio.Event() for part in ("poll", "listen", "intake", "reply", "publish", "forget")}
        idle = 15 * link.db.clocks.sweep
        work = [
            self._repeat("poll", self._poll, link.connector["poll_seconds"]),
            self._repeat("intake", lambda: intake.evaluate_some(link), idle),
            self._repeat("reply", lambda: replying.send_some(link), idle),
            self._repeat("publish", lambda: publishing.publish_next(link), idle),
            self._repeat("forget", self._forget, 3600),
        ]
        if link.connector["traits"]["listens"]:
            work.append(self._repeat("listen", link.adapter.listen, link.backoff(0) / 5))
        self._tasks = [asyncio.create_task(each) for each in work]

    def wake(self, *parts: str) -> None:
        for part in parts:
            self._woken[part].set()

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    async def _poll(self) -> None:
        await self.link.adapter.poll()
        await asyncio.sleep(self.link.db.clocks.sweep / 2)  # so that a burst of webhooks asks for one more poll

    async def _forget(self) -> None:
        await triggers.forget_texts(self.link.db, self.link.id)

    async def _repeat(self, part: str, work: Callable[[], Awaitable[float | None]], every: float) -> None:
        """`work` may say how soon it is due again. A wake cuts a wait short, but never a backoff."""
        woken, failures, reported = self._woken[part], 0, False
        while True:
            woken.clear()
            started = time.monotonic()
            try:
                pause = await work()
                if failures or not reported:
                    await self.link.report(part, None)
                failures, reported = 0, True
            except Exception as error:
                with contextlib.suppress(*UNAVAILABLE):
                    await self.link.report(part, describe(error))
                failures = 1 if time.monotonic() - started > _STEADY_SECONDS else failures + 1
                await asyncio.sleep(getattr(error, "seconds", None) or self.link.backoff(failures - 1))
                continue
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(every if pause is None else pause):
                    await woken.wait()

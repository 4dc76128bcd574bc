"""Which members have a feed open. Each replica keeps its own list, and repeats it to Redis for the others."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Iterator
from typing import cast

from airside_chassis.duties import Duty
from airside_chassis.service import Service
from airside_store.database import Caller
from airside_store.events import presence

_REPEAT_SECONDS = 10
_LASTS_SECONDS = 30


class Attendance:
    def __init__(self, service: Service) -> None:
        self._service, self._replica = service, os.urandom(8).hex()
        self._feeds: Counter[tuple[str, str]] = Counter()
        self._told: set[tuple[str, str]] = set()
        self._duty = Duty("presence", self._tell, every=_REPEAT_SECONDS, rest=0.5)
        service.spawn(self._duty.run)

    @contextlib.contextmanager
    def of(self, caller: Caller) -> Iterator[None]:
        key = (caller.workspace_id, caller.actor_id)
        self._feeds[key] += 1
        if self._feeds[key] == 1:
            self._duty.wake()
        try:
            yield
        finally:
            self._feeds[key] -= 1
            if not self._feeds[key]:
                del self._feeds[key]
                self._duty.wake()

    async def _tell(self) -> None:
        here, now = set(self._feeds), time.time()
        if not here and not self._told:
            return
        from redis import RedisError  # not on the path to being ready

        commands = self._service.redis.pipeline(transaction=False)
        for workspace_id, actor_id in self._told - here:
            commands.zrem(f"presence:{workspace_id}", f"{actor_id} {self._replica}")
        for workspace_id, actor_id in here:
            commands.zadd(f"presence:{workspace_id}", {f"{actor_id} {self._replica}": now + _LASTS_SECONDS})
        for key in {f"presence:{workspace_id}" for workspace_id, _ in here}:
            commands.zremrangebyscore(key, 0, now)
            commands.expire(key, _LASTS_SECONDS)
        self._told = here
        with contextlib.suppress(RedisError):
            await commands.execute()

    async def show(self, caller: Caller) -> str:
        """Without Redis, those on this replica."""
        from redis import RedisError

        online = {actor_id for workspace_id, actor_id in self._feeds if workspace_id == caller.workspace_id}
        with contextlib.suppress(RedisError):
            key = f"presence:{caller.workspace_id}"
            entries = cast(list[bytes], await self._service.redis.zrangebyscore(key, time.time(), "+inf"))
            places = (entry.decode().split() for entry in entries)
            online |= {actor_id for actor_id, replica in places if replica != self._replica}
        return await presence.show(caller, list(online))

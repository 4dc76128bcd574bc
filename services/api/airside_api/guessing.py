"""Limits on guessing passwords."""

import functools
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import structlog
from fastapi import Request

from airside_api import callers, entrance
from airside_chassis.service import Service
from airside_protocol.digests import digest
from airside_protocol.problems import Problem
from airside_store.accounts import audit, passwords

if TYPE_CHECKING:
    from limits import RateLimitItem
    from limits.aio.strategies import RateLimiter

log = structlog.get_logger()

_PER_ACCOUNT = "10/minute; 100/day"
_PER_ADDRESS = "60/minute"
_REDIS_REST_SECONDS = 5


class _Counters:
    """Redis counts for all replicas. Each also counts for itself, so that losing Redis does not lift the limits."""

    def __init__(self, service: Service) -> None:
        from limits import parse, parse_many  # slow to import, and not on the path to being ready
        from limits.aio.storage import MemoryStorage, RedisStorage
        from limits.aio.strategies import FixedWindowRateLimiter

        pool: Any = service.redis.connection_pool
        shared = RedisStorage("async+redis://", wrap_exceptions=True, implementation="redispy", connection_pool=pool)
        self._own, self._shared = FixedWindowRateLimiter(MemoryStorage()), FixedWindowRateLimiter(shared)
        self._retry_redis_at = 0.0
        self.per_account, self.per_address = parse_many(_PER_ACCOUNT), parse(_PER_ADDRESS)

    async def _in_both(self, act: Callable[["RateLimiter"], Awaitable[object]]) -> list[object]:
        from limits.errors import StorageError

        answers = [await act(self._own)]
        if time.monotonic() >= self._retry_redis_at:
            try:
                answers.append(await act(self._shared))
            except StorageError:
                self._retry_redis_at = time.monotonic() + _REDIS_REST_SECONDS
        return answers

    async def count(self, limit: "RateLimitItem", key: str) -> None:
        if not all(await self._in_both(lambda limiter: limiter.hit(limit, key))):
            detail = f"Too many password attempts (the limit is {limit}); wait, or sign in with a link."
            raise Problem("rate_limited", detail, 429)

    async def clear(self, limit: "RateLimitItem", key: str) -> None:
        await self._in_both(lambda limiter: limiter.clear(limit, key))


_counters = functools.cache(_Counters)


async def is_right(request: Request, password: str, account: str, user_id: str | None, known: str | None) -> bool:
    """Whether the password matches the `known` hash. A try is counted first, so parallel ones gain nothing."""
    service, address, key = callers.service_of(request), entrance.address_of(request), digest(account)
    counters = _counters(service)
    await counters.count(counters.per_address, address)
    for limit in counters.per_account:
        await counters.count(limit, key)
    if not await passwords.matches(password, known):
        log.info("password refused", user_id=user_id, address=address)
        await audit.failed_sign_in(service.db, user_id, method="password", address=address)
        return False
    for limit in counters.per_account:
        await counters.clear(limit, key)
    return True

"""The pool of connections to PostgreSQL."""

from typing import TYPE_CHECKING, Any

import asyncpg
import orjson

if TYPE_CHECKING:
    _AsyncpgPool = asyncpg.Pool[asyncpg.Record]
else:
    _AsyncpgPool = asyncpg.Pool

# Every query here has an index, and replanning a resource's view costs more than running it. Without the second
# setting, a plan cached while a table was small would go on scanning it as it grew.
_SESSION_SETTINGS = {
    "application_name": "airside",  # by which a change of key sees that services are running
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "jit": "off",
    "timezone": "UTC",
}


async def _set_codecs(connection: "asyncpg.Connection[asyncpg.Record]") -> None:
    """A `uuid` is a str, `jsonb` is a Python value, and `json` stays text, ready to send."""
    await connection.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str)
    await connection.set_type_codec(
        "jsonb", schema="pg_catalog", encoder=lambda value: orjson.dumps(value).decode(), decoder=orjson.loads
    )


async def _keep_session(_: object) -> None:
    """Nothing sets session state, so the pool's reset would be a wasted round trip."""


class _Pool(_AsyncpgPool):
    """It reaches into asyncpg, whose version is therefore bounded."""

    _queue: Any
    _holders: list[object]

    async def release(self, connection: Any, *, timeout: float | None = None) -> None:
        """asyncpg starts a task for this, in case it must wait. A connection at rest has nothing to wait for."""
        raw = connection._con
        if raw is None or raw.is_closed() or raw.is_in_transaction() or raw._protocol._is_cancelling():
            await super().release(connection, timeout=timeout)
        else:
            await connection._holder.release(timeout)
        # The same few do most of the work, since each connection must plan every statement for itself.
        self._queue._queue.sort(key=self._holders.index)


async def open_pool(url: str, size: int) -> "asyncpg.Pool[asyncpg.Record]":
    return await _Pool(
        url,
        loop=None,
        connection_class=asyncpg.Connection,
        record_class=asyncpg.Record,
        min_size=1,
        max_size=size,
        init=_set_codecs,
        reset=_keep_session,
        timeout=5,
        max_queries=1_000_000,  # a new connection must plan every statement again
        max_inactive_connection_lifetime=0,
        server_settings=_SESSION_SETTINGS,
        statement_cache_size=1000,
        max_cached_statement_lifetime=0,
        max_cacheable_statement_size=0,
    )

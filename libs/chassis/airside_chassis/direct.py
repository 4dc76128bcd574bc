"""The database for an operator's command, which has the server's settings but no running service."""

import contextlib
from collections.abc import AsyncIterator

from airside_chassis import settings
from airside_store.database import Database
from airside_store.pool import open_pool
from airside_store.vault import Vault


async def _unheard(subject: str, payload: bytes) -> None:
    """The services find new events by their timers."""


@contextlib.asynccontextmanager
async def database() -> AsyncIterator[Database]:
    chosen = settings.read(settings.StoreSettings)
    async with await open_pool(chosen.database_url.get_secret_value(), 1) as pool:
        yield Database(pool, _unheard, Vault(chosen.secret_key.get_secret_value()), chosen.clocks)

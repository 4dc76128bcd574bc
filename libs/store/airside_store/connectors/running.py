"""What a running connector keeps: the lock on it, its problems and its tokens."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import orjson

from airside_store import queries
from airside_store.connectors.triggers import one_line
from airside_store.database import Caller, Database

sql = queries.load(__file__)


async def versions(source: queries.Source) -> dict[str, int]:
    """Of every enabled connector."""
    return dict(await sql.enabled(source))


async def try_hold(holder: queries.Source, connector_id: str) -> bool:
    """The lock lasts as long as the holder's own connection."""
    return bool(await sql.try_hold(holder, id=connector_id))


async def let_go(holder: queries.Source, connector_id: str) -> None:
    await sql.let_go(holder, id=connector_id)


async def report(db: Database, connector_id: str, part: str, problem: str | None) -> None:
    await sql.set_problem(db, id=connector_id, part=part, problem=problem and one_line(problem, 500))


@contextlib.asynccontextmanager
async def tokens(caller: Caller, connector_id: str) -> AsyncIterator[dict[str, Any]]:
    async with caller.write() as tx:
        sealed = await sql.lock_tokens(tx, id=connector_id)
        values = tx.db.vault.open(sealed) if sealed else {}
        before = orjson.dumps(values)
        yield values
        if orjson.dumps(values) != before:
            await sql.save_tokens(tx, id=connector_id, sealed=tx.db.vault.seal(values))


async def repos(caller: Caller) -> dict[str, str | None]:
    return dict(await sql.repos(caller))

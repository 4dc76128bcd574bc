"""The database, for commands that need it whether or not Airside is running."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import asyncpg

from airside_cli.stack import servers
from airside_cli.stack.children import Children
from airside_cli.stack.state import Running, Secrets
from airside_protocol.problems import Problem
from airside_store.migrate import pending_migrations


@contextlib.contextmanager
def started(data: Path, secrets: Secrets) -> Iterator[str]:
    """Run PostgreSQL on `data` for a while, and give its URL. The caller holds the home's lock."""
    if not servers.is_embedded("postgres"):
        yield os.environ["AIRSIDE_DATABASE_URL"]
        return
    servers.install("postgres")
    children = Children(Running())
    with asyncio.Runner() as runner:
        try:
            yield runner.run(servers.start_postgres(children, secrets, data))["AIRSIDE_DATABASE_URL"]
        finally:
            runner.run(children.stop_all())


@contextlib.asynccontextmanager
async def connect(url: str) -> AsyncIterator["asyncpg.Connection[asyncpg.Record]"]:
    try:
        connection = await asyncpg.connect(url, timeout=30)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or "it did not answer"
        raise Problem("unavailable", f"Could not reach the database ({cause}): check AIRSIDE_DATABASE_URL.") from error
    try:
        yield connection
    finally:
        await connection.close()


async def is_empty(url: str) -> bool:
    async with connect(url) as connection:
        return not await connection.fetchval("select exists (select from pg_tables where schemaname = 'public')")


async def needs_upgrade(url: str) -> bool:
    """Whether an older release wrote this database. One from a newer release is refused."""
    async with connect(url) as connection:
        pending = await pending_migrations(connection)
    return bool(pending) and not await is_empty(url)

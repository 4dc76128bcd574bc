"""Brings the schema up to date."""

from pathlib import Path

import asyncpg

from airside_protocol.problems import Conflict

MIGRATIONS = Path(__file__).with_name("migrations")


async def pending_migrations(
    connection: "asyncpg.Connection[asyncpg.Record] | asyncpg.Pool[asyncpg.Record]",
) -> set[str]:
    known = {path.stem for path in MIGRATIONS.glob("*.sql")}
    if not await connection.fetchval("select to_regclass('public._pogo_migration')"):
        return known
    applied = {row[0] for row in await connection.fetch("select migration_id from public._pogo_migration")}
    if applied - known:
        raise Conflict("newer_data", "This database was written by a newer release of Airside; upgrade Airside.")
    return known - applied


async def migrate(database_url: str) -> list[str]:
    """Apply each missing migration in a transaction of its own. Any number of callers may race."""
    connection = await asyncpg.connect(database_url)
    try:
        await connection.execute("select pg_advisory_lock(hashtext('migrate'))")
        pending = await pending_migrations(connection)
        if pending:
            import logging

            from pogo_core.util.migrate import apply  # slow to import, and rarely needed

            await apply(connection, MIGRATIONS, schema_name="public", logger=logging.Logger("quiet", logging.ERROR))
        return sorted(pending)
    finally:
        await connection.close()

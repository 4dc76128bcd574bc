"""Encrypts every stored secret again under a new key, in one transaction."""

import contextlib
from dataclasses import dataclass
from typing import Any

from airside_protocol.problems import Conflict
from airside_store import queries
from airside_store.vault import Unreadable, Vault

sql = queries.load(__file__)

_BATCH_ROWS = 1000


@dataclass
class Resealed:
    secrets: int = 0
    """How many values the new key opens."""
    unreadable: int = 0
    """How many were encrypted with a key that was lost earlier. They stay as they are."""
    browsers: int = 0
    """How many push subscriptions ended, since each is tied to a public key that was derived from the old one."""


@dataclass
class _Source:
    connection: Any


async def reseal(connection: Any, old: Vault, new: Vault) -> Resealed:
    """Move all secrets from `old` to `new`. Running it again after it has committed changes nothing."""
    source, done = _Source(connection), Resealed()
    async with connection.transaction():
        columns = await sql.sealed_columns(source)
        await connection.execute(
            f"lock table {', '.join({column['relation'] for column in columns})} in exclusive mode"
        )
        if await sql.services_connected(source):
            detail = "Airside's services are still connected to the database, and would go on using the old key"
            raise Conflict("already_running", f"{detail}: stop them first.")
        changed = 0
        for relation, column in columns:
            changed += await _reseal_column(connection, relation, column, old, new, done)
        if done.unreadable and not done.secrets:
            raise Unreadable("wrong_secret_key", "The current key opens no stored secret; check AIRSIDE_SECRET_KEY.")
        if changed:
            done.browsers = len(await sql.end_push_subscriptions(source))
    return done


async def _reseal_column(connection: Any, relation: str, column: str, old: Vault, new: Vault, done: Resealed) -> int:
    """Return how many values were rewritten. The names come quoted from PostgreSQL's catalog."""
    rows = await connection.cursor(f"select ctid, {column} from {relation} where {column} is not null")
    changed = 0
    while batch := await rows.fetch(_BATCH_ROWS):
        updates = []
        for place, sealed in batch:
            with contextlib.suppress(Unreadable):
                updates.append((place, sealed := new.seal(old.open(sealed))))
            try:
                new.open(sealed)
                done.secrets += 1
            except Unreadable:
                done.unreadable += 1
        await connection.executemany(f"update {relation} set {column} = $2 where ctid = $1", updates)
        changed += len(updates)
    return changed

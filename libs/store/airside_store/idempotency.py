"""Remembers the answer to a request with an `Idempotency-Key`, so that repeating it changes nothing."""

from typing import Any

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Database

sql = queries.load(__file__)


async def reserve(db: Database, key: str, request_hash: str) -> bool:
    return bool(await sql.reserve(db, key=key, request_hash=request_hash))


async def recall(db: Database, key: str, request_hash: str) -> Any:
    """The first request's answer, or None while it has none."""
    row = await sql.recall(db, key=key)
    if row and row["request_hash"] != request_hash:
        raise Problem("idempotency_key_reused", "This Idempotency-Key was already used for a different request.")
    return db.vault.open(row["sealed_response"]) if row and row["sealed_response"] else None


async def remember(db: Database, key: str, response: Any) -> None:
    await sql.remember(db, key=key, sealed_response=db.vault.seal(response))


async def forget(db: Database, key: str) -> None:
    await sql.forget(db, key=key)

"""Remembers the answer to a request with an `Idempotency-Key`, so that repeating it changes nothing."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from airside_protocol.problems import Conflict, Problem
from airside_store import queries
from airside_store.database import UNAVAILABLE, Database, Transaction, before_commit

sql = queries.load(__file__)

_PATIENCE_SECONDS = 5
"""After this, a request that has not answered is taken for dead."""


async def once(db: Database, key: str, request_hash: str, work: Callable[[], Awaitable[Any]]) -> Any:
    """Do the work, or give the answer that it gave before. Work that failed may be tried again under its key."""
    while (holder := await sql.reserve(db, key=key, request_hash=request_hash, seconds=_PATIENCE_SECONDS)) is None:
        if first := await sql.recall(db, key=key, seconds=_PATIENCE_SECONDS):
            if first["request_hash"] != request_hash:
                raise Problem("idempotency_key_reused", "This Idempotency-Key was used for a different request.")
            if first["sealed_response"]:
                return db.vault.open(first["sealed_response"])
            if first["answer_lost"]:
                raise Conflict("already_done", "The first try of this request succeeded, but its answer was lost.")
        await asyncio.sleep(0.05)

    async def commit_with_the_work(tx: Transaction) -> None:
        if not await sql.commit(tx, key=key, holder=holder):
            raise Conflict("request_in_progress", "A repeat of this request has taken its place.")

    outer = before_commit.set(commit_with_the_work)
    try:
        answer = await work()
    except Exception:
        with contextlib.suppress(*UNAVAILABLE):
            await sql.forget(db, key=key, holder=holder)
        raise
    finally:
        before_commit.reset(outer)
    with contextlib.suppress(*UNAVAILABLE):
        await sql.remember(db, key=key, holder=holder, sealed_response=db.vault.seal(answer))
    return answer

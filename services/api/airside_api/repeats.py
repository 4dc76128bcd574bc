"""`Idempotency-Key` and `If-Match`, for every route."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable

from fastapi import Request, Response

from airside_api import callers
from airside_protocol.problems import Conflict, Problem
from airside_store import idempotency
from airside_store.vault import digest

Run = Callable[[Request], Awaitable[Response]]

_WAIT_SECONDS = 10
_CONDITIONAL = asyncio.Lock()
"""Lets one conditional change per process hold a connection, so that the pool always has another for its work."""


async def once(request: Request, run: Run, body: bytes) -> Response:
    """Keys belong to the token that sent them. A request that failed may be tried again under its key."""
    db = callers.service_of(request).db
    key = digest(f"{callers.token_of(request)} {request.headers['idempotency-key']}")
    request_hash = hashlib.sha256(f"{request.url.path}?{request.url.query} ".encode() + body).hexdigest()
    for _ in range(_WAIT_SECONDS * 20):
        if await idempotency.reserve(db, key, request_hash):
            try:
                response = await run(request)
            except Exception:
                await idempotency.forget(db, key)
                raise
            await idempotency.remember(db, key, [bytes(response.body).decode(), response.status_code])
            return response
        if answer := await idempotency.recall(db, key, request_hash):
            return Response(answer[0], answer[1], {"Idempotent-Replayed": "true"}, "application/json")
        await asyncio.sleep(0.05)
    raise Conflict("request_in_progress", "The first request with this Idempotency-Key has not answered; try again.")


async def if_unchanged(request: Request, run: Run) -> Response:
    """Compare with the ETag that a GET of the same path gives now."""
    import httpx  # slow to import, and rarely needed

    expected = {tag.strip().removeprefix("W/") for tag in request.headers["if-match"].split(",")}
    pool = callers.service_of(request).db.connection
    headers = {"authorization": f"Bearer {callers.token_of(request)}"}
    async with _CONDITIONAL, pool.acquire() as connection, connection.transaction():
        await connection.execute("select pg_advisory_xact_lock(hashtext(lower($1)))", request.url.path)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(request.app), base_url="http://api") as client:
            current = await client.get(request.scope["raw_path"].decode(), headers=headers)
        if current.status_code in (200, 405) and not expected & {"*", current.headers.get("etag")}:
            raise Problem("changed", "This has changed since you read it; read it again, then repeat your change.", 412)
        return await run(request)

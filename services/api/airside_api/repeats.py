"""`Idempotency-Key` and `If-Match`, for every route."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable

from fastapi import Request, Response

from airside_api import callers
from airside_protocol.digests import digest
from airside_protocol.problems import Problem
from airside_store import idempotency

Run = Callable[[Request], Awaitable[Response]]

_CONDITIONAL = asyncio.Lock()
"""Lets one conditional change per process hold a connection, so that the pool always has another for its work."""


async def once(request: Request, run: Run, body: bytes) -> Response:
    """Keys belong to the token that sent them."""
    key = request.headers["idempotency-key"]
    # Keyed by what is not stored, since a body may hold a password.
    request_hash = hmac.digest(key.encode(), f"{request.url.path}?{request.url.query} ".encode() + body, "sha256")

    async def work() -> tuple[str, int, dict[str, str]]:
        response = await run(request)
        return bytes(response.body).decode(), response.status_code, dict(response.headers)

    db, stored_key = callers.service_of(request).db, digest(f"{callers.token_of(request)} {key}")
    return Response(*await idempotency.once(db, stored_key, request_hash.hex(), work))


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

"""The floor of reading an issue: uvicorn and asyncpg, one query for the token and one for a row, and nothing else."""

import asyncio
import contextlib
import multiprocessing
import socket
from types import SimpleNamespace

import asyncpg
import uvicorn
import uvloop

_ROWS = "create temporary table rows as select id, repeat('x', 600) as text from generate_series(1, 1000) id"
_READ = "select text from rows where id = $1"


async def _answer(listener, database_url):
    database = await asyncpg.connect(database_url)
    await database.execute(f"{_ROWS}; alter table rows add primary key (id)")

    async def app(scope, receive, send):
        await database.fetchval(_READ, 1)
        body = (await database.fetchval(_READ, 2)).encode()
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
        await send({"type": "http.response.body", "body": body})

    await uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="error")).serve([listener])


def _serve(listener, database_url):
    uvloop.run(_answer(listener, database_url))


@contextlib.asynccontextmanager
async def server(database_url):
    """It stands where a product would, for one request at a time."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(listener, database_url))
        process.start()
        try:
            yield SimpleNamespace(
                name="Floor", url=f"http://127.0.0.1:{listener.getsockname()[1]}", prefix="", headers={}
            )
        finally:
            process.terminate()
            await asyncio.to_thread(process.join)

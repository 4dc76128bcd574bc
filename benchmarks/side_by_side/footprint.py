"""What each product costs when nothing happens."""

import asyncio
import contextlib
import time

import psutil

from benchmarks.measuring import cpu_seconds

IDLE_SECONDS = 60
_COMMITS = "select sum(xact_commit + xact_rollback)::int from pg_stat_database"


async def idle(products, figures, count, root):
    """Real daemons. Each statement outside a transaction counts as one, and so does each transaction."""
    for product in products:
        [(backend,)] = await product.sql("select pg_backend_pid()")
        servers = [psutil.Process(backend).ppid(), *(pid for name, pid in product.pids.items() if name != "daemon")]
        with contextlib.ExitStack() as running:
            daemons = product.start_daemons(running, root / f"idle-{product.name}", count)
            await asyncio.sleep(15)  # PostgreSQL counts up to ten seconds late
            before = cpu_seconds(servers), cpu_seconds(daemons), (await product.sql(_COMMITS))[0][0]
            await asyncio.sleep(IDLE_SECONDS)
            after = cpu_seconds(servers), cpu_seconds(daemons), (await product.sql(_COMMITS))[0][0]
        names = ("CPU of the servers", "CPU of all daemons", "Database transactions")
        for name, earlier, later in zip(names, before, after, strict=True):
            figures.add(f"{name}, {count} daemons idle", product, (later - earlier) / IDLE_SECONDS)
    for name, unit in zip(names, ("ms/s", "ms/s", "/s"), strict=True):
        figures.show(f"{name}, {count} daemons idle", unit)


async def sizes(products, figures):
    for product in products:
        for name in ("server", "daemon"):
            figures.add(f"Memory of the {name}", product, psutil.Process(product.pids[name]).memory_info().rss / 2**20)
        for _ in range(5):
            started = time.time()
            product.help()
            figures.add("CLI start-up", product, time.time() - started)
    for measure, unit in (("Memory of the server", "MB"), ("Memory of the daemon", "MB"), ("CLI start-up", "ms")):
        figures.show(measure, unit)

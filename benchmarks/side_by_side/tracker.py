"""The measures of the issue tracker: reads, writes, and telling those who watch."""

import asyncio
import random
import statistics
import time
import uuid

from benchmarks.side_by_side import bare_fan_out, bare_reads
from benchmarks.side_by_side.load import CONNECTIONS, Watcher, requests

WORDS = [start + end for start in ("lan", "mor", "tek", "vis", "pol", "dra") for end in ("ter", "ion", "ket", "ums")]
TIMED_ISSUES = 900


def text(words):
    return " ".join(random.choices(WORDS, k=words))


def words_of(number):
    return f"{text(5)} ref{number}x", text(40)


async def _grow(products, figures, filled, size):
    """The last issues are created by timed requests, and those before them in bulk."""
    first_timed = max(filled, size - TIMED_ISSUES)
    for product in products:
        await product.fill([words_of(number) for number in range(filled, first_timed)])
    for first in range(first_timed, size, 300):
        for product in products:
            posts = [("POST", "/issues", product.new_issue(*words_of(n))) for n in range(first, min(size, first + 300))]
            figures.add(f"Issues created, at {size:,}", product, (await requests(product, posts))[1])
    for product in products:
        await product.sql("vacuum analyze")  # as autovacuum would have, had they come over months
        await product.sql("checkpoint")


async def _read(product, figures, measure, path):
    """One request at a time for the latency, then many at once for about a second."""
    [first], _ = await requests(product, [("GET", path(), None)], 1)
    alone, _ = await requests(product, [("GET", path(), None) for _ in range(min(100, 4 + int(1 / first)))], 1)
    typical = statistics.median(alone)
    connections = CONNECTIONS if typical < 0.1 else 2  # a slow search, sixteen at once, times out
    count = min(3000, 2 * connections + int(1 / typical))
    _, rate = await requests(product, [("GET", path(), None) for _ in range(count)], connections)
    figures.add(measure, product, *alone)
    figures.add(f"{measure}, requests", product, rate)


async def reads_and_writes(products, figures, sizes):
    issues = {product: [product.issue(uuid.uuid4().hex) for _ in range(50)] for product in products}
    for filled, size in zip([0, *sizes], sizes, strict=False):
        await _grow(products, figures, filled, size)
        reads = {
            "Board": lambda product: product.board,
            "Issue": lambda product: f"/issues/{random.choice(issues[product])}",
            "Search": lambda product, size=size: f"{product.search}ref{random.randrange(size)}x",
        }
        for name, path in reads.items():
            measure = f"{name} at {size:,} issues"
            for product in products * 3:
                await _read(product, figures, measure, lambda path=path, product=product: path(product))
            if name == "Issue":
                async with bare_reads.server(products[0].database_url) as bare:
                    seconds, _ = await requests(bare, [("GET", "/", None)] * 600, 1)
                figures.add(measure, bare, *seconds[300:])
            figures.show(measure, "ms", tail=0.95)
            figures.show(f"{measure}, requests", "/s", more_is_better=True)
        figures.show(f"Issues created, at {size:,}", "/s", more_is_better=True)
    for product in products * 3:
        paths = [f"/issues/{random.choice(issues[product])}/comments" for _ in range(1500)]
        _, rate = await requests(product, [("POST", path, {product.comment: text(20)}) for path in paths])
        figures.add("Comments posted", product, rate)
        await asyncio.sleep(0.5)  # for what each does about them afterwards
    figures.show("Comments posted", "/s", more_is_better=True)


async def fan_out(products, figures):
    for product in products * 2:
        issue, watchers = product.issue(uuid.uuid4().hex), [await Watcher.open(product) for _ in range(1000)]
        for watcher in watchers:
            watcher.stop_parsing()
        for _ in range(15):
            await asyncio.sleep(0.1)
            title, started = uuid.uuid4().hex, time.time()
            await asyncio.to_thread(product.rename, issue, title)
            await asyncio.sleep(0.15)  # looking through the arrivals any sooner would hold up their stamps
            arrivals = [(await watcher.until(title))[0] for watcher in watchers]
            figures.add("One change to 1,000 clients", product, max(arrivals) - started)
        for watcher in watchers:
            watcher.close()
    figures.samples["One change to 1,000 clients"]["Floor"] = [await bare_fan_out.seconds(1000)]
    figures.show("One change to 1,000 clients", "ms")

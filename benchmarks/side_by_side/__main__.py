"""Drives Airside and a running Multica in turn, and prints each measure for both.

python -m benchmarks.side_by_side URL --token PERSONAL_TOKEN --cli PATH_OF_MULTICA --server-pid PID
"""

import argparse
import asyncio
import os
import random
import re
import resource
import statistics
import tempfile
import time
import uuid
from collections import defaultdict
from pathlib import Path

import psutil
import uvloop

from benchmarks.main_job import FILES, is_alive
from benchmarks.measuring import percentile, running_stack
from benchmarks.side_by_side.load import Watcher, requests
from benchmarks.side_by_side.products import Airside, Multica, install_claude
from tests.support.stack import create_repo, plain_path

LINE = "say Line at {now}"
WORK = "\n".join([LINE, "sleep 0.13"] * 5 + ["write done.txt yes", LINE, "say Done."])
STAMP = re.compile(r"Line at (\d+\.\d+)")
WORDS = [
    f"{start}{end}" for start in ("lan", "mor", "tek", "vis", "pol", "dra") for end in ("ter", "ion", "ket", "ums")
]


class Figures:
    def __init__(self):
        self.samples = defaultdict(lambda: defaultdict(list))

    def add(self, measure, product, *values):
        self.samples[measure][product.name] += values

    def show(self, measure, unit, *, tail=None, more_is_better=False):
        """Times are in seconds. The last column is above 1 where Airside is ahead."""
        scale, samples = 1000 if unit == "ms" else 1, self.samples[measure]
        ours, theirs = (
            scale * (percentile(samples[name], tail) if tail else statistics.median(samples[name]))
            for name in ("Airside", "Multica")
        )
        lead, name = (
            ours / theirs if more_is_better else theirs / ours,
            f"{measure}{f', p{tail * 100:.0f}' if tail else ''}",
        )
        print(f"| {name} | {ours:,.1f} {unit} | {theirs:,.1f} {unit} | {lead:.2f} |", flush=True)


async def start(product, agent):
    issue = await asyncio.to_thread(product.issue, uuid.uuid4().hex)
    started = time.time()
    await asyncio.to_thread(product.assign, issue, agent)
    return issue, started


async def one_task(product, agent, figures):
    watcher, written = await Watcher.open(product), []
    _, started = await start(product, agent)
    while product.result not in (arrival := await watcher.until(product.line, product.result))[1]:
        stamps = sorted({float(stamp) for stamp in STAMP.findall(arrival[1])} - set(written))
        figures.add("An agent's line to a client", product, *(arrival[0] - stamp for stamp in stamps))
        written += stamps
    figures.add("Assignment to the agent's first line being written", product, written[0] - started)
    figures.add("The agent's last line to the result on the issue", product, arrival[0] - written[-1])
    watcher.close()


async def one_stop(product, agent, figures):
    watcher = await Watcher.open(product)
    issue, _ = await start(product, agent)
    await watcher.until("Line ")
    path, tree = product.stop_path(issue), psutil.Process(product.pids["daemon"]).children(recursive=True)
    await asyncio.sleep(random.uniform(0, 1))
    started = time.time()
    await asyncio.to_thread(product.call, "POST", path)
    while tree := [process for process in tree if is_alive(process)]:
        await asyncio.sleep(0.001)
    figures.add("Stop request to a dead process tree", product, time.time() - started)
    watcher.close()
    await asyncio.sleep(0.3)


async def batch(product, script, count):
    """The seconds that it takes to finish this many tasks, and their issues."""
    agent, issues = product.agent(script), [product.issue(uuid.uuid4().hex) for _ in range(count)]
    started = time.time()
    await asyncio.gather(*(asyncio.to_thread(product.assign, issue, agent) for issue in issues))
    for issue in issues:
        while (status := product.task(issue)["status"]) != "completed":
            assert status != "failed", product.task(issue)
            await asyncio.sleep(0.05)
    return time.time() - started, issues


async def tasks(products, figures, rounds):
    agents = {p: (p.agent(WORK), p.agent(f"{LINE}\nwait never")) for p in products}
    for number in range(rounds + 1):
        for product in products:
            kept = figures if number else Figures()  # the first round warms caches
            await one_task(product, agents[product][0], kept)
            await one_stop(product, agents[product][1], kept)
    for measure in list(figures.samples):
        figures.show(measure, "ms")
        figures.show(measure, "ms", tail=0.99)
    for product in products * 2:
        figures.add("Tasks finished, 20 slots", product, 40 / (await batch(product, "say Done.", 40))[0])
        seconds, issues = await batch(product, "plan [ ] a\n" * 500, 10)
        figures.add("Activities stored, from 10 tasks", product, sum(map(product.stored, issues)) / seconds)
    figures.show("Tasks finished, 20 slots", "/s", more_is_better=True)
    figures.show("Activities stored, from 10 tasks", "/s", more_is_better=True)


def text(words):
    return " ".join(random.choices(WORDS, k=words))


async def tracker(products, figures, sizes):
    issues = {product: [product.issue(uuid.uuid4().hex) for _ in range(20)] for product in products}
    for filled, size in zip([0, *sizes], sizes, strict=False):
        for first in range(filled, size, 500):
            for product in products:
                new = [product.new_issue(f"{text(5)} ref{n}x", text(40)) for n in range(first, first + 500)]
                figures.add(
                    "Issues created", product, (await requests(product, [("POST", "/issues", n) for n in new]))[1]
                )
        for _ in range(3):
            for product in products:
                reads = {
                    "Board": lambda p=product: p.board,
                    "Issue": lambda p=product: f"/issues/{random.choice(issues[p])}",
                    "Search": lambda p=product, n=size: f"{p.search}ref{random.randrange(n)}x",
                }
                for name, path in reads.items():
                    measure = f"{name} at {size:,} issues"
                    alone, _ = await requests(product, [("GET", path(), None) for _ in range(30)], 1)
                    count = min(600, 16 + int(1 / statistics.median(alone)))
                    figures.add(measure, product, *alone)
                    figures.add(
                        f"{measure}, requests",
                        product,
                        (await requests(product, [("GET", path(), None) for _ in range(count)]))[1],
                    )
        for name in reads:
            figures.show(f"{name} at {size:,} issues", "ms", tail=0.95)
            figures.show(f"{name} at {size:,} issues, requests", "/s", more_is_better=True)
    for product in products * 3:
        posts = [
            ("POST", f"/issues/{random.choice(issues[product])}/comments", {product.comment: text(20)})
            for _ in range(400)
        ]
        figures.add("Comments posted", product, (await requests(product, posts))[1])
    figures.show("Issues created", "/s", more_is_better=True)
    figures.show("Comments posted", "/s", more_is_better=True)


async def fan_out(products, figures):
    for product in products:
        issue, watchers = product.issue(uuid.uuid4().hex), [await Watcher.open(product) for _ in range(1000)]
        for _ in range(15):
            await asyncio.sleep(0.2)
            title, started = uuid.uuid4().hex, time.time()
            await asyncio.to_thread(product.rename, issue, title)
            figures.add(
                "One change to 1,000 clients", product, max([(await w.until(title))[0] for w in watchers]) - started
            )
        for watcher in watchers:
            watcher.close()
    figures.show("One change to 1,000 clients", "ms")


def footprint(products, figures):
    for product in products:
        for name, megabytes in product.memory().items():
            figures.add(f"Memory of the {name}", product, megabytes)
        for _ in range(5):
            started = time.time()
            product.help()
            figures.add("CLI start-up", product, time.time() - started)
    for measure, unit in (("Memory of the server", "MB"), ("Memory of the daemon", "MB"), ("CLI start-up", "ms")):
        figures.show(measure, unit)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("url", "--token", "--cli", "--server-pid"):
        parser.add_argument(name, **{"required": True} if name.startswith("-") else {})
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--issues", type=int, nargs="*", default=[1000, 100_000])
    options, figures = parser.parse_args(), Figures()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        install_claude(root / "agent")
        path = f"{root / 'agent'}{os.pathsep}{plain_path(root / 'bin')}"
        repo = create_repo(root / "repo", {f"d{n // 20}/f{n}.txt": f"line {n}\n" * 50 for n in range(FILES)})
        multica = Multica(options.url, options.token, options.cli, int(options.server_pid))
        with (
            running_stack({"PATH": path, "AIRSIDE_DAEMON_SLOTS": 20}) as stack,
            multica.daemon(root / "home", path, repo),
        ):
            products = [Airside(stack, repo), multica]
            print("| Measure | Airside | Multica | Airside's lead |\n|---|--:|--:|--:|")
            if options.rounds:
                uvloop.run(tasks(products, figures, options.rounds))
            if options.issues:
                uvloop.run(tracker(products, figures, options.issues))
                uvloop.run(fan_out(products, figures))
            footprint(products, figures)


if __name__ == "__main__":
    main()

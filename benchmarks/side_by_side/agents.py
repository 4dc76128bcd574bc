"""The measures in which an agent works."""

import asyncio
import random
import re
import sys
import time
import uuid

import psutil

from benchmarks.main_job import is_alive, is_the_tasks
from benchmarks.side_by_side.figures import Figures
from benchmarks.side_by_side.load import Watcher

LINE = "say Line at {now}"
WORK = "sleep 0.2\nwrite done.txt yes\nsay Started at @started, ended at {now}"
TALK = "\n".join([LINE, "sleep 0.13"] * 8 + ["say Done."])
WAIT = f"{LINE}\nwait never"
QUICK, BUSY = "say Done.", "calls 1000"
TASKS, ACTIVITIES = "Tasks finished, 20 slots", "Activities stored, from 10 tasks"
START, RESULT = "Assignment to the agent's process starting", "The agent's last line to the result on the issue"
LIVE, STOP = "An agent's line to a client", "Stop request to a dead process tree"


async def start(product, agent):
    issue = await asyncio.to_thread(product.issue, uuid.uuid4().hex)
    await asyncio.sleep(0.15)  # what follows from the new issue, or from the task before, is not part of this one
    started = time.time()
    await asyncio.to_thread(product.assign, issue, agent)
    return issue, started


async def one_task(product, agent, figures):
    with await Watcher.open(product) as watcher:
        _, assigned = await start(product, agent)
        arrived, frame = await watcher.until(product.result)
    started, ended = map(float, re.search(r"Started at ([\d.]+), ended at ([\d.]+)", frame).groups())
    figures.add(START, product, started - assigned)
    figures.add(RESULT, product, arrived - ended)


async def one_talk(product, agent, figures):
    seen = set()
    with await Watcher.open(product) as watcher:
        await start(product, agent)
        while product.result not in (arrival := await watcher.until(product.line, product.result))[1]:
            stamps = {float(stamp) for stamp in re.findall(r"Line at (\d+\.\d{6})", arrival[1])} - seen
            figures.add(LIVE, product, *(arrival[0] - stamp for stamp in stamps))
            seen |= stamps


async def one_stop(product, agent, figures):
    with await Watcher.open(product) as watcher:
        issue, _ = await start(product, agent)
        await watcher.until("Line ")
        await asyncio.sleep(random.uniform(0.1, 1))
        path, tree = product.stop_path(issue), psutil.Process(product.pids["daemon"]).children(recursive=True)
        tree = list(filter(is_the_tasks, tree))
        started = time.time()
        await asyncio.to_thread(product.call, "POST", path)
        while tree := [process for process in tree if is_alive(process)]:
            await asyncio.sleep(0.001)
        figures.add(STOP, product, time.time() - started)


async def batch(product, script, count):
    """The seconds that it takes to finish this many tasks, and the issues of those that completed."""
    agent, issues = product.agent(script), [product.issue(uuid.uuid4().hex) for _ in range(count)]
    await asyncio.sleep(0.5)
    started = time.time()
    await asyncio.gather(*(asyncio.to_thread(product.assign, issue, agent) for issue in issues))
    completed = []
    for issue in issues:
        while (status := product.task(issue)["status"]) not in ("completed", "failed"):
            await asyncio.sleep(0.05)
        if status == "completed":
            completed.append(issue)
        else:
            print(f"A task of {product.name} failed: {product.task(issue)}", file=sys.stderr)
    return time.time() - started, completed


async def latencies(products, bare, figures, rounds):
    for measure, script, count in ((one_task, WORK, rounds), (one_talk, TALK, 8), (one_stop, WAIT, 6)):
        agents = {product: product.agent(script) for product in products}
        for number in range(-2, min(count, rounds)):
            for product in products:
                await measure(product, agents[product], figures if number >= 0 else Figures())  # two warm the caches
    for _ in range(20):
        _, ended, [*_, last] = await bare.batch(WORK, 1)
        figures.add(RESULT, bare, ended - float(re.search(r"ended at ([\d.]+)", last)[1]))
    figures.show(START, "ms")
    figures.show(START, "ms", tail=0.99)
    for measure in (LIVE, STOP, RESULT):
        figures.show(measure, "ms")


async def throughput(products, bare, figures):
    for _ in range(5):
        for product in products:
            seconds, issues = await batch(product, QUICK, 60)
            figures.add(TASKS, product, len(issues) / seconds)
            seconds, issues = await batch(product, BUSY, 10)
            figures.add(ACTIVITIES, product, sum(map(product.stored, issues)) / seconds)
        started, ended, _ = await bare.batch(QUICK, 60)
        figures.add(TASKS, bare, 60 / (ended - started))
        started, ended, lines = await bare.batch(BUSY, 10)
        figures.add(ACTIVITIES, bare, len(lines) / (ended - started))
    for measure in (TASKS, ACTIVITIES):
        figures.show(measure, "/s", more_is_better=True)

"""How work grows with daemons, and what telemetry costs.

Run it with `python -m benchmarks.scaling [daemons] [telemetry]`.
"""

import asyncio
import contextlib
import statistics
import sys
import time
from datetime import datetime

import aiohttp
import psutil
import uvloop

from airside_cli.stack.ports import free_port
from benchmarks.measuring import running_stack, show
from tests.ops.collector import collector
from tests.support.jobs import Job, new_agent
from tests.support.stack import Daemon, wait_for

SLOTS, ROUNDS, WAIT_SECONDS = 2, 3, 5
TRIALS, TRIAL_SECONDS, CALLERS = 8, 1, 16


def tasks_a_minute(stack, count):
    """Real daemons, sandboxes and processes. Each agent waits, as one does for a model."""
    client = stack.new_workspace().client
    agent = new_agent(client, slots=1000)
    with contextlib.ExitStack() as cleanup:
        for number in range(count):
            daemon = Daemon(stack.root / f"daemon-{count}-{number}", stack.env["PATH"], client, ["--slots", SLOTS])
            cleanup.callback(daemon.start(wait=False).stop)
        wait_for(lambda: sum(bool(m["online"] and m["runtimes"]) for m in client.machines.all()) == count, timeout=120)
        for _ in range(count * SLOTS * ROUNDS):
            Job(client, f"sleep {WAIT_SECONDS}", "say Done.", to=agent)
        wait_for(lambda: not client.get("tasks", live=True, limit=1)["items"], timeout=300)
    tasks = client.tasks.all()
    assert {task["status"] for task in tasks} == {"completed"}
    first = min(datetime.fromisoformat(task["created_at"]) for task in tasks)
    last = max(datetime.fromisoformat(task["finished_at"]) for task in tasks)
    return 60 * len(tasks) / (last - first).total_seconds()


def daemons():
    with running_stack(args=["--no-daemon"]) as stack:
        one, eight = tasks_a_minute(stack, 1), tasks_a_minute(stack, 8)
    show(f"tasks of {WAIT_SECONDS} s a minute, 1 daemon of {SLOTS} slots", one)
    show("the same, 8 daemons", eight)
    show("8 daemons against 1", 100 * eight / one, "%")


async def trial(stack, method, path, body, metrics_port):
    """Requests a second, and the CPU seconds that each cost the server."""
    server = psutil.Process(stack.pids()["server"])
    url, answered = f"{stack.url}/api/v1/workspaces/main/{path}", 0
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {stack.token}"}, raise_for_status=True) as http:

        async def call():
            nonlocal answered
            while time.perf_counter() < started + TRIAL_SECONDS:
                await (await http.request(method, url, json=body)).read()
                answered += 1

        started, spent = time.perf_counter(), sum(server.cpu_times()[:2])
        scrape = [http.get(f"http://127.0.0.1:{metrics_port}/metrics")] if metrics_port else []
        await asyncio.gather(*scrape, *(call() for _ in range(CALLERS)))
        return answered / (time.perf_counter() - started), (sum(server.cpu_times()[:2]) - spent) / answered


def telemetry():
    """Nothing set, against an OTLP endpoint and a metrics port that is scraped in every trial. Trials alternate."""
    port = free_port()
    with (
        collector() as traces,
        running_stack(args=["--no-daemon"]) as plain,
        running_stack({"OTEL_EXPORTER_OTLP_ENDPOINT": traces.url, "AIRSIDE_METRICS_PORT": port}, ["--no-daemon"]) as on,
    ):
        [key] = {stack.client.issues.create({"title": "Work"})["key"] for stack in (plain, on)}
        for name, *request in (("reads", "GET", f"issues/{key}", None), ("writes", "POST", "issues", {"title": "New"})):
            trials = [
                [uvloop.run(trial(stack, *request, scraped)) for stack, scraped in ((plain, 0), (on, port))]
                for _ in range(1 + TRIALS)
            ][1:]  # the first warms up
            rates = []
            for side, label in enumerate(("without telemetry", "with traces and metrics")):
                rate, cpu = map(statistics.median, zip(*(pair[side] for pair in trials), strict=True))
                show(f"{name} a second, {label}", rate)
                show("  the server's CPU for each", 1e6 * cpu, "µs")
                rates.append(rate)
            show(f"throughput of {name} lost", 100 * (1 - rates[1] / rates[0]), "%")
        assert traces.spans


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (daemons, telemetry)}
    for name in sys.argv[1:] or measures:
        measures[name]()

"""The server under a large fleet of simulated daemons, which speak the real protocol through the server's one port.

Run it with `python -m benchmarks.fleet [dispatch] [activities] [leases]`.
"""

import asyncio
import random
import resource
import sys
import time

import uvloop

from benchmarks.measuring import running_stack, show, show_times
from tests.support.simulated_daemon import SimulatedDaemon

# The queue is filled in SQL, since only its length matters here.
FILL_QUEUE = """
    with model as (select * from tasks where issue_id = $1), new_sessions as (
        insert into sessions (workspace_id, agent_id, title)
        select workspace_id, agent_id, 'Waiting' from model, generate_series(1, $2) returning id
    )
    insert into tasks (workspace_id, session_id, agent_id, sponsor_id, cleared_by, trigger, priority, rank, home_id)
    select workspace_id, s.id, agent_id, sponsor_id, cleared_by, trigger, 'low', clock_timestamp() + '1 day', ''
    from model, new_sessions s
"""


async def fleet_of(stack, count, slots):
    client = stack.new_workspace().client
    client.agents.create({"name": "agent", "runtime": "simulated", "slots": 10_000})
    machines = [client.post("machines", {"name": f"machine-{number}"}) for number in range(count)]
    daemons, gate = [SimulatedDaemon(stack.url, machine, slots) for machine in machines], asyncio.Semaphore(10)

    async def join(daemon):
        async with gate:
            await daemon.connect()
        daemon.beating = asyncio.create_task(keep_lease(daemon))

    await asyncio.gather(*map(join, daemons))
    return client, daemons


async def keep_lease(daemon):
    daemon.round_trips, period = [], daemon.welcome["heartbeat_seconds"]
    await asyncio.sleep(random.uniform(0, period))
    while True:
        started = time.perf_counter()
        await daemon.heartbeat()
        daemon.round_trips.append(time.perf_counter() - started)
        await asyncio.sleep(period)


async def disband(daemons):
    for daemon in daemons:
        daemon.beating.cancel()
    await asyncio.gather(*(daemon.close() for daemon in daemons))


def delegate(client, priority="none"):
    return client.issues.create({"title": "Work", "to": "agent", "priority": priority})


async def occupy(client, daemons):
    """Fill every slot with a running task, and return each daemon with its brief."""

    async def take(daemon):
        briefs = [await daemon.claim(await daemon.orders.get()) for _ in range(daemon.slots)]
        await asyncio.gather(*map(daemon.start, briefs))
        return [(daemon, brief) for brief in briefs]

    creating = asyncio.to_thread(lambda: [delegate(client) for daemon in daemons for _ in range(daemon.slots)])
    _, *taken = await asyncio.gather(creating, *map(take, daemons))
    return [pair for pairs in taken for pair in pairs]


async def dispatch(stack):
    """From the report that frees the only slot to the next task's brief."""
    for queued in (100, 100_000):
        client, [daemon] = await fleet_of(stack, 1, 1)
        issues = [delegate(client, "urgent") for _ in range(100)]
        stack.sql(FILL_QUEUE, issues[0]["id"], queued - 100)
        brief, seconds = await daemon.claim(), []
        for _ in issues[1:]:
            await daemon.start(brief)
            started = time.perf_counter()
            await daemon.finish(brief)
            brief = await daemon.claim()
            seconds.append(time.perf_counter() - started)
        show_times(f"a freed slot to the next brief, {queued:,} queued", seconds)
        await disband([daemon])
        stack.sql("delete from sessions where title = 'Waiting'")


async def activities(stack, seconds=10):
    """Each of 100 tasks writes 200 lines a second, and sends all that has gathered, one batch at a time."""
    client, daemons = await fleet_of(stack, 10, 10)
    running, line = await occupy(client, daemons), {"kind": "activity", "type": "thought", "body": "x" * 100}
    started = time.perf_counter()

    async def write(daemon, brief):
        sent = 0
        while (elapsed := time.perf_counter() - started) < seconds:
            due = max(1, min(int(elapsed * 200) - sent, 500))
            await daemon.report(brief, *[line] * due)
            sent += due
        return sent

    stored = sum(await asyncio.gather(*(write(*pair) for pair in running)))
    show("activities stored a second, of 20,000 offered by 100 tasks", stored / (time.perf_counter() - started))
    await disband(daemons)


async def leases(stack, seconds=60):
    client, daemons = await fleet_of(stack, 1000, 5)
    await occupy(client, daemons)
    for daemon in daemons:
        daemon.round_trips.clear()
    await asyncio.sleep(seconds)
    machines, tasks = await asyncio.to_thread(lambda: (client.machines.all(), client.tasks.all(live=True)))
    losses = "select count(*) from events where type = 'machine.offline'"
    show(f"of 1,000 daemons, online after {seconds} s", sum(machine["online"] for machine in machines))
    show("of 5,000 tasks, on their first attempt", sum((t["status"], t["attempt"]) == ("running", 1) for t in tasks))
    show("leases lost", stack.sql(losses)[0][0])
    show_times("a heartbeat's round trip", [trip for daemon in daemons for trip in daemon.round_trips])
    await disband(daemons)


def main():
    measures = {measure.__name__: measure for measure in (dispatch, activities, leases)}
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for name in sys.argv[1:] or measures:
        with running_stack(args=["--no-daemon"]) as stack:
            uvloop.run(measures[name](stack))


if __name__ == "__main__":
    main()

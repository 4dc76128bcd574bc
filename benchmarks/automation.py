"""A year's usage over a million tasks, and ten thousand autopilots that are due in the same minute.

Run it with `python -m benchmarks.automation [--tasks 1000000] [--autopilots 10000]`. No daemon runs a million tasks
here: the two usage entries that each would leave are copied into PostgreSQL, and the scheduler adds them up as usual.
"""

import argparse
import time

from benchmarks.measuring import running_stack, show, show_times
from tests.support.stack import wait_for

AGENTS, PROJECTS = 50, 20

_ENTRIES = """
insert into usage_entries (workspace_id, day, agent_id, project_id, input_tokens, output_tokens, known_cost_ticks,
                           completed, failed, milliseconds)
select (select workspace_id from agents limit 1), current_date - 364 + ((n - 1) * 365::bigint / $1::int)::int,
       ($2::uuid[])[1 + abs(hashint4(n) % cardinality($2))], ($3::uuid[])[1 + abs(hashint4(-n) % cardinality($3))],
       spends * 90000, spends * 4000, spends::bigint * n * 997, ends * (n % 9 > 0)::int, ends * (n % 9 = 0)::int,
       ends * (n % 600000)
from generate_series(1, $1) n, (values (1, 0), (0, 1)) kinds (spends, ends)
"""
_COPIES = """
insert into autopilots
select (jsonb_populate_record(a, jsonb_build_object(
    'id', gen_random_uuid(), 'name', 'job ' || n, 'agent_id', ($2::uuid[])[1 + n % cardinality($2)],
    'mode', case when n % 2 = 0 then 'run_only' else 'create_issue' end, 'next_at', now()))).*
from autopilots a, generate_series(1, $1::int) n
"""


def measure_usage(stack, agents, tasks):
    client = stack.client
    projects = [client.post("projects", {"name": f"project {number}"})["id"] for number in range(PROJECTS)]
    stack.sql(_ENTRIES, tasks, agents, projects)
    wait_for(lambda: not stack.sql("select 1 from usage_entries limit 1"), timeout=300)
    since = str(stack.sql("select current_date - 364")[0][0])
    total = client.get("usage", since=since)["total"]
    assert (total["completed"] + total["failed"], total["cost_ticks"]) == (tasks, 997 * tasks * (tasks + 1) // 2)
    questions = {f"by {by}": {"by": by} for by in ("day", "agent", "project")}
    questions["of one project, by agent"] = {"by": "agent", "project": projects[0]}
    for name, query in questions.items():
        seconds = []
        for _ in range(20):
            began = time.perf_counter()
            client.get("usage", since=since, **query)
            seconds.append(time.perf_counter() - began)
        show_times(f"a year's usage over {tasks:,} tasks, {name}", seconds)


def measure_autopilots(stack, agents, count):
    """Half create issues and half only run. Each has queued its task when it counts as fired."""
    model = {"name": "model", "agent": agents[0], "prompt": "Tidy up.", "cron": "0 9 29 2 *"}
    stack.client.post("autopilots", model | {"timezone": "Europe/Berlin"})
    stack.sql(_COPIES, count, agents)
    while stack.sql("select 1 from autopilots where next_at <= now() limit 1"):
        time.sleep(1)
    [(fired, seconds)] = stack.sql(
        "select count(session_id), extract(epoch from max(created_at) - min(slot)) from autopilot_runs"
    )
    assert fired == count == stack.sql("select count(*) from tasks")[0][0]
    show(f"{count:,} autopilots due at once: the last fires after", 1000 * seconds, "ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000_000)
    parser.add_argument("--autopilots", type=int, default=10_000)
    options = parser.parse_args()
    with running_stack(args=["--no-daemon"]) as stack:
        agents = [
            stack.client.agents.create({"name": f"agent {n}", "runtime": "scripted"})["id"] for n in range(AGENTS)
        ]
        measure_usage(stack, agents, options.tasks)
        measure_autopilots(stack, agents, options.autopilots)


if __name__ == "__main__":
    main()

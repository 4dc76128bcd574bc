"""Compares what the agents wrote down with what the server stored."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field

WAKING_SECONDS = 2
"""How long the agent of a machine that was paused may go on as it wakes."""


@dataclass
class Testimony:
    """One attempt, by its agent's own account."""

    machine: str
    times: list[float] = field(default_factory=list)
    done: bool = False


def read_ledger(folder, job):
    """By the hash of each attempt's token, in the order in which they began."""
    attempts = {}
    path = folder / f"{job}.ledger"
    for line in path.read_text().split("\n")[:-1] if path.exists() else []:
        attempt, machine, number, at = line.split()
        testimony = attempts.setdefault(attempt, Testimony(machine))
        if number == "done":
            testimony.done = True
        else:
            testimony.times.append(float(at))
    return attempts


def _grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def check(stack, ledger, jobs, wakings, crashes):
    """Yields a sentence for each broken promise. `wakings` and `crashes` are (machine, time) pairs."""
    tasks = _grouped(
        stack.sql(
            """select i.title, t.status, t.failure::text, a.token_hash from tasks t join issues i on i.id = t.issue_id
               left join attempts a on (a.task_id, a.number) = (t.id, t.attempt)"""
        ),
        "title",
    )
    results = _grouped(
        stack.sql(
            """select i.title, c.body from comments c join issues i on i.id = c.issue_id
               join agents on agents.id = c.author_id"""
        ),
        "title",
    )
    lines = _grouped(
        stack.sql(
            """select a.token_hash, v.body from activities v
               join attempts a on (a.task_id, a.number) = (v.task_id, v.attempt)
               where v.body like 'line %' order by v.seq"""
        ),
        "token_hash",
    )
    for job in jobs:
        attempts = read_ledger(ledger, job)
        faults = [
            *_one_result(tasks[job], [row["body"] for row in results[job]], attempts),
            *_one_at_a_time(list(attempts.values()), wakings),
        ]
        for token_hash, testimony in attempts.items():
            faults += _every_line([row["body"] for row in lines[token_hash]], testimony, crashes)
        yield from (f"{job}: {fault}" for fault in faults)


def _one_result(tasks, results, attempts):
    if [task["status"] for task in tasks] != ["completed"]:
        yield f"lost or stuck: its tasks are {[(task['status'], task['failure']) for task in tasks]}"
    elif results != [last := tasks[0]["token_hash"]] or not (last in attempts and attempts[last].done):
        yield f"its accepted results are {results}, not the one of its last attempt, {last}"


def _one_at_a_time(attempts, wakings):
    for earlier, later in itertools.combinations(attempts, 2):
        woke = [at for machine, at in wakings if machine == earlier.machine]
        late = [at for at in earlier.times if at > later.times[0]]
        if overlap := [at for at in late if not any(0 <= at - waking <= WAKING_SECONDS for waking in woke)]:
            seconds = overlap[-1] - later.times[0]
            yield f"two attempts at work at once, on {earlier.machine} and {later.machine}, for {seconds:.1f} s"


def _every_line(stored, testimony, crashes):
    printed = len(testimony.times)
    if stored != [f"line {number}" for number in range(1, len(stored) + 1)] or len(stored) > printed:
        yield f"activities repeated or out of order: {stored}"
    # A killed agent may have written down a line that it never printed, and a killed daemon loses its pipes.
    surely_printed = printed if testimony.done else printed - 1
    crashed = any(machine == testimony.machine and abs(at - testimony.times[-1]) < 5 for machine, at in crashes)
    if len(stored) < surely_printed and not crashed:
        yield f"{len(stored)} of {printed} activities from {testimony.machine} were stored"

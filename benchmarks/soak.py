"""A steady, light, mixed load for an hour, to see that memory, file handles, disk and tables level off.

Run it with `python -m benchmarks.soak [--minutes 60]`. What is kept for days by default is kept for five minutes here:
raw output, passing events, deliveries, notices and idle worktrees. Idempotency keys last a day, and have no setting.
"""

import argparse
import contextlib
import itertools
import random
import subprocess
import time

import psutil

from benchmarks.measuring import running_stack
from benchmarks.tracker import WORDS, text
from tests.support.feeds import TRANSPORTS, open_feed
from tests.support.jobs import Job, script
from tests.support.members import add_member
from tests.support.stack import create_repo

ROUND_SECONDS = 6
KEPT_DAYS = 5 / (24 * 60)
SETTINGS = {
    **{f"AIRSIDE_RETENTION__{kind}_DAYS": KEPT_DAYS for kind in ("RAW_OUTPUT", "EVENT", "DELIVERY", "NOTICE")},
    "AIRSIDE_RETENTION__EVERY": 60,
    "AIRSIDE_DAEMON_WORKTREE_DAYS": KEPT_DAYS,
}
_TABLES = """
select relname, n_live_tup, n_dead_tup, pg_total_relation_size(relid) from pg_stat_user_tables
where n_tup_ins + n_tup_upd >= 100 order by relname
"""


def run_task(client, number):
    """Every third task is stopped, and every third gets a follow-up. The issue is then closed."""
    work = ("think Working", "flood 20 200", f"write notes/{number}.txt yes", "usage 900 40 0.01")
    if number % 3 == 0:
        job = Job(client, *work, "think Waiting", "wait never", to="scripted", repos=["repo"])
        job.thought("Waiting")
        job.stop()
        assert job.ended()["status"] == "cancelled"
    else:
        job = Job(client, *work, "say Done.", to="scripted", repos=["repo"])
        assert job.ended()["status"] == "completed"
    if number % 3 == 1:
        job.comment(script("append README.md more", "say Added."))
        assert job.ended(2)["status"] == "completed"
    client.issues.edit(job.key, {"status": "done"})


def track(owner, colleague, chance):
    """One issue's life among people, and a look at the board."""
    key = owner.issues.create({"title": text(chance, 6), "body": text(chance, 30)})["key"]
    owner.issues.assign(key, to="Colleague")
    for status in ("in_progress", "in_review", "done"):
        colleague.issues.edit(key, {"status": status, "body": text(chance, 30)})
        owner.issues.comment(key, text(chance, 12))
        colleague.get("search", q=chance.choice(WORDS[:200]))
        colleague.get("issues", status=status, order="manual")
    for path in ("issue-counts", "inbox", "inbox/count", "presence", "usage", f"issues/{key}/timeline"):
        colleague.get(path)


def measure_processes(stack):
    """The supervisor's children count with their descendants. No task runs now, so the daemon should have none."""
    for name, pid in stack.pids().items():
        root, figures = psutil.Process(pid), []
        for process in [root] if name == "supervisor" else [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                figures.append(((memory.rss - memory.shared) / 2**20, process.num_fds(), process.num_threads(), 1))
        yield ("private MB, handles, threads, processes", name), [sum(each) for each in zip(*figures, strict=True)]


def measure_disk(stack):
    folders = [stack.home / "postgres/pg_wal", *sorted(path for path in stack.home.iterdir() if path.is_dir())]
    listing = subprocess.run(["du", "-sk", *folders], capture_output=True, text=True).stdout  # counts each file once
    for kilobytes, path in (line.split("\t") for line in listing.splitlines()):
        yield ("KB on disk", path.removeprefix(f"{stack.home}/")), [int(kilobytes)]


def measure_tables(stack):
    for name, live, dead, size in stack.sql(_TABLES):
        each = [size / live] if live >= 100 else []
        yield ("live rows, dead rows, KB with indexes, bytes a live row", name), [live, dead, size / 1024, *each]


def show_samples(samples):
    last = max(samples)
    minutes, heading = sorted({max(1, last // 6), max(1, last // 2), last}), None
    for key in samples[last]:
        if heading != key[0]:
            heading = key[0]
            print(f"\n{heading}\n{'':20}" + "".join(f"{f'minute {minute}':>34}" for minute in minutes))
        cells = (" / ".join(f"{figure:,.0f}" for figure in samples[minute].get(key, [])) for minute in minutes)
        print(f"{key[1]:20}" + "".join(f"{cell:>34}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes, samples, chance = parser.parse_args().minutes, {}, random.Random(1)
    with running_stack(env=SETTINGS) as stack:
        repo = create_repo(stack.root / "repo", {f"src/f{n}.txt": f"line {n}\n" * 50 for n in range(50)})
        stack.cli("repo", "add", repo)
        stack.cli("agent", "create", "scripted", "--runtime", "scripted")
        owner, colleague, began = stack.client, add_member(stack.client, "Colleague"), time.monotonic()
        print(f"The home is {stack.home}", flush=True)
        for number in itertools.count(1):
            # One feed reads to its end, and the other is dropped with events unread.
            with open_feed(owner, TRANSPORTS[number % 2]) as feed, open_feed(colleague, TRANSPORTS[1 - number % 2]):
                run_task(owner, number)
                track(owner, colleague, chance)
                feed.until("comment.created")
            time.sleep(max(0, began + number * ROUND_SECONDS - time.monotonic()))
            while (minute := len(samples) + 1) <= min(minutes, (time.monotonic() - began) / 60):
                samples[minute] = dict([*measure_processes(stack), *measure_disk(stack), *measure_tables(stack)])
                memory = (f"{key[1]} {figures[0]:.0f} MB" for key, figures in samples[minute].items() if "MB" in key[0])
                print(f"minute {minute}: {number} rounds;", ", ".join(memory), flush=True)
                if minute in (minutes // 2, minutes):
                    show_samples(samples)
            if len(samples) == minutes:
                break


if __name__ == "__main__":
    main()

"""A first and a later session on a real project, beside `git worktree add` and an install from warm caches.

Run it with `python -m benchmarks.environments CLONE INSTALL TEST`, such as `~/flask "uv sync" "uv run pytest -q"`.
The machine's owner starts with empty caches. The agent is the scripted one: it installs only in the first session.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from airside_chassis.home import cache
from airside_daemon import disk
from benchmarks.measuring import running_stack
from tests.support import toolchains
from tests.support.jobs import Job, new_agent
from tests.support.stack import plain_path, wait_for


class Figures(NamedTuple):
    ready_seconds: float
    tested_seconds: float
    downloaded_mb: float
    disk_mb: float


def received():
    return sum(nic.bytes_recv for name, nic in psutil.net_io_counters(pernic=True).items() if name != "lo")


def megabytes(path):
    return asyncio.run(disk.size(path)) / 1e6


def session(stack, agent, repo, install, test):
    clock = "date +%s.%N >>~/clock"
    before, began = received(), time.time()
    job = Job(stack.client, f"shell {install} && {clock} && {test} && {clock}", "say {result}", to=agent, repos=[repo])
    wait_for(lambda: time.sleep(1) or job.task()["saved"], timeout=1800)
    folder = stack.home / "sessions" / job.task()["session_id"]
    assert (folder / "home/clock").exists(), job.replies()
    times = [float(word) - began for word in (folder / "home/clock").read_text().split()]
    assert len(times) == 2, job.replies()
    return Figures(*times, (received() - before) / 1e6, megabytes(folder))


def by_hand(clone, worktree, install, test, env):
    before, began = received(), time.time()
    subprocess.run(["git", "worktree", "add", "-q", "--detach", worktree], cwd=clone, check=True)
    times = []
    for command in (install, test):
        subprocess.run(command, shell=True, cwd=worktree, env=env, check=True, capture_output=True)
        times.append(time.time() - began)
    return Figures(*times, (received() - before) / 1e6, megabytes(worktree))


def show(name, runs):
    print(f"{name:34}", *(f"{statistics.median(column):14.3f}" for column in zip(*runs, strict=True)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clone", "install", "test"):
        parser.add_argument(name)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--path", action="append", default=[], help="a folder of programs to put first on PATH")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="airside-benchmark-") as scratch:
        path = os.pathsep.join([*given.path, *toolchains.search_path(), plain_path(Path(scratch, "bin"))])
        env = {name: value for name, value in os.environ.items() if name == "NODE_EXTRA_CA_CERTS"} | {"PATH": path}
        airsides_cache = Path(scratch, "only-airside")
        airsides_cache.mkdir()
        (airsides_cache / "airside").symlink_to(cache())
        clone = Path(scratch, "project")
        subprocess.run(["git", "clone", "-q", given.clone, clone], check=True)
        print(f"{'':34}", *(f"{name:>14}" for name in Figures._fields))
        with running_stack(env | {"XDG_CACHE_HOME": airsides_cache}) as stack:
            agent, repo = new_agent(stack.client), stack.json("repo", "add", clone)["name"]
            show("first session", [session(stack, agent, repo, given.install, given.test)])
            wait_for(lambda: list(stack.home.glob("environments/*/*/manifest.json")), timeout=1800)
            later, manual = [], []
            terminal = stack.env | {"HOME": scratch, "XDG_CACHE_HOME": f"{scratch}/cache"}
            by_hand(clone, Path(scratch, "warming"), given.install, given.test, terminal)
            for number in range(given.rounds):
                later.append(session(stack, agent, repo, "true", given.test))
                manual.append(by_hand(clone, Path(scratch, f"by-hand-{number}"), given.install, given.test, terminal))
            show("second session", later[:1])
            show("later sessions, median", later)
            show("by hand, warm caches, median", manual)
            print(f"The shared environment takes {megabytes(stack.home / 'environments'):,.0f} MB.")
        asyncio.run(disk.remove(Path(scratch)))


if __name__ == "__main__":
    main()

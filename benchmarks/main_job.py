"""One task from assignment to result, as a client on the live feed sees it, beside the same steps made by hand.

Run it with `python -m benchmarks.main_job [--rounds 30]`.
"""

import argparse
import contextlib
import json
import queue
import subprocess
import sys
import threading
import time
from collections import defaultdict

import psutil

from airside_daemon import scripted
from benchmarks.measuring import running_stack, show, show_times
from benchmarks.worktrees import BARE_DELIVERY, BARE_PREPARATION, shell
from tests.support.board import script
from tests.support.stack import create_repo

FILES = 200


class Watcher:
    """Stamps each event of the live feed as it arrives."""

    def __init__(self, client):
        self._arrived = queue.Queue()
        threading.Thread(target=self._listen, args=[client], daemon=True).start()
        self.until(lambda event: event["type"] == "ready")

    def _listen(self, client):
        with contextlib.suppress(Exception):  # the stack is going down
            for event in client.events(patience=0):
                self._arrived.put((time.time(), event))

    def until(self, wanted):
        while not wanted((arrival := self._arrived.get(timeout=120))[1]):
            pass
        return arrival

    def line(self, start):
        def found(event):
            return next((a["body"] for a in event.get("activities") or [] if a["body"].startswith(start)), None)

        at, event = self.until(found)
        return at, found(event)

    def of_type(self, kind):
        return self.until(lambda event: event["type"] == kind)


def by_hand(repo, worktree, number, times):
    """The floors, with bare git and no sandbox: up to the same agent's first line, and from its last to a diff."""
    started = time.time()
    shell(BARE_PREPARATION, repo, worktree, number)
    command = [sys.executable, "-I", "-S", scripted.__file__, "-p", "--input-format", "stream-json"]
    env = {"HOME": str(worktree.parent), "PATH": "/usr/bin:/bin"}
    with subprocess.Popen(command, cwd=worktree, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as agent:
        prompt = {"type": "user", "message": {"role": "user", "content": script("think First line", "say Done.")}}
        agent.stdin.write(json.dumps(prompt).encode() + b"\n")
        agent.stdin.flush()
        next(line for line in agent.stdout if b'"thinking"' in line)
        times["floor of the first line"].append(time.time() - started)
        (worktree / "done.txt").write_text("yes")
        next(line for line in agent.stdout if b'"result"' in line)
        started = time.time()
        agent.communicate()
    shell(BARE_DELIVERY, worktree)
    times["floor of the result"].append(time.time() - started)


def one_task(stack, watcher, times):
    steps = (
        "think First line",
        "sleep 0.1",
        "flood 5 0 0.02",
        "write done.txt yes",
        "sleep 0.05",
        "flood 1",
        "say Done.",
    )
    key = stack.client.issues.create({"title": "Measure", "body": script(*steps)})["key"]
    time.sleep(0.15)  # what follows from the task before is not part of this one
    started = time.time()
    stack.client.issues.assign(key, to="scripted")
    times["assignment to acknowledgement"].append(watcher.line("")[0] - started)
    times["assignment to the agent's first line"].append(watcher.line("First line")[0] - started)
    while True:
        at, event = watcher.until(lambda event: event["type"] in ("activity.created", "comment.created"))
        if event["comment"]:
            break
        for line in (activity["body"] for activity in event["activities"] if activity["body"].startswith("Line ")):
            written = float(line.split()[3])
            times["an agent's line to a client"].append(at - written)
    times["the agent's last line to its result on the issue"].append(at - written)
    watcher.of_type("task.completed")


def one_stop(stack, watcher, times):
    key = stack.client.issues.create(
        {"title": "Stop", "body": script("think Waiting", "wait never"), "to": "scripted"}
    )["key"]
    watcher.line("Waiting")
    [task] = stack.client.tasks.all(issue=key)
    tree = psutil.Process(stack.pids()["daemon"]).children(recursive=True)
    tree = [process for process in tree if is_the_tasks(process)]
    started = time.time()
    stack.client.tasks.stop(task["id"])
    while tree := [process for process in tree if is_alive(process)]:
        time.sleep(0.001)
    times["stop request to a dead process tree"].append(time.time() - started)
    watcher.of_type("task.saved")


def is_the_tasks(process):
    """The keeper of its network stays, for the next task."""
    with contextlib.suppress(psutil.NoSuchProcess):
        return not any(word.endswith("keeper.py") for word in process.cmdline())


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def commands(stack, times):
    for words in (["--help"], ["issue", "list"]):
        for _ in range(10):
            started = time.time()
            stack.cli(*words)
            times[f"airside {' '.join(words)}"].append(time.time() - started)
    for _ in range(3):
        stack.down()
        started = time.time()
        stack.up()
        times["a warm airside up"].append(time.time() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    rounds, times = parser.parse_args().rounds, defaultdict(list)
    with running_stack(env={"AIRSIDE_DAEMON_SLOTS": 20}) as stack:
        repo = create_repo(stack.root / "repo", {f"d{n // 20}/f{n}.txt": f"line {n}\n" * 50 for n in range(FILES)})
        (repo / "untracked.txt").write_text("mine")
        stack.cli("repo", "add", repo)
        stack.cli("agent", "create", "scripted", "--runtime", "scripted")
        watcher = Watcher(stack.client)
        one_task(stack, watcher, defaultdict(list))  # makes the mirror
        for number in range(rounds):
            one_task(stack, watcher, times)
            by_hand(repo, stack.root / f"floor-{number}", number, times)
            one_stop(stack, watcher, times)
        for name in ("server", "daemon"):
            show(f"memory of the {name}", psutil.Process(stack.pids()[name]).memory_info().rss / 2**20, "MB")
        commands(stack, times)
    for name, seconds in times.items():
        show_times(name, seconds)


if __name__ == "__main__":
    main()

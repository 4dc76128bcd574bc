"""Preparing a worktree and delivering its work, beside the same steps made with bare git commands.

Run it with `python -m benchmarks.worktrees [--files 50000] [--rounds 5]`.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvloop

from airside_chassis.home import allow_local_repo
from airside_daemon.sandbox import Sandbox
from airside_daemon.worktrees import deliver, prepare
from airside_protocol.briefs import AgentBrief, Brief, RepoBrief

GIT = "git -c user.name=Member -c user.email=member@example.com -c gc.auto=0"
# The floor checks out in parallel, as Airside does.
BARE_PREPARATION = f"""
    cp -p .git/index "$1.index"; export GIT_INDEX_FILE="$1.index"
    git add --all; snapshot=$({GIT} commit-tree "$(git write-tree)" -p HEAD -m snapshot); unset GIT_INDEX_FILE
    git -c checkout.workers=0 worktree add -q -b "floor-$2" "$1" "$snapshot"
"""
BARE_DELIVERY = f"git add --all; {GIT} commit -qm work; git diff HEAD~ HEAD >/dev/null"
AGENT = "echo change >>d0/f1.txt; echo new >>new.txt"


def shell(script: str, cwd: Path, *args: object) -> None:
    subprocess.run(["sh", "-ec", script, "sh", *map(str, args)], cwd=cwd, check=True)


def make_checkout(path: Path, files: int) -> None:
    """Packed, as a clone is, with a staged, an unstaged and an untracked change."""
    path.mkdir()
    stream = ["commit refs/heads/main\ncommitter Member <member@example.com> 0 +0000\ndata 5\nfirst\n"]
    for number in range(files):
        text = f"line of file {number}\n" * 50
        stream.append(f"M 100644 inline d{number // 100}/f{number}.txt\ndata {len(text)}\n{text}")
    shell("git init -q -b main", path)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=path, input="".join(stream).encode(), check=True)
    shell(
        "git reset -q --hard; echo staged >>d0/f2.txt; git add d0; echo unstaged >>d0/f3.txt; echo x >untracked", path
    )
    time.sleep(1.1)  # git reads again every file that is as new as the index
    shell("git status >/dev/null", path)
    allow_local_repo(path)


def brief(checkout: Path, number: int) -> Brief:
    return Brief(
        task_id=f"task-{number}",
        attempt=1,
        session_id=f"session-{number}",
        workspace="main",
        title="Change a file",
        agent=AgentBrief(name="agent", runtime="scripted"),
        repos=[RepoBrief(id="repo", name="repo", path=str(checkout), branch=f"airside/AIR-{number}-agent")],
        instructions="",
        context="",
        prompts=[],
    )


async def measure(scratch: Path, files: int, rounds: int) -> dict[str, float]:
    checkout, sandbox = scratch / "checkout", Sandbox()
    await sandbox.check()
    make_checkout(checkout, files)
    samples: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        os.sync()  # so that one side does not pay for the other's writes
        began = time.perf_counter()
        yield
        samples[name].append((time.perf_counter() - began) * 1000)

    async def bare(number: int) -> None:
        worktree = scratch / f"floor-{number}"
        with timed("bare_preparation_ms"):
            shell(BARE_PREPARATION, checkout, worktree, number)
        shell(AGENT, worktree)
        with timed("bare_delivery_ms"):
            shell(BARE_DELIVERY, worktree)

    async def airside(number: int) -> None:
        task = brief(checkout, number)
        with timed("preparation_ms"):
            worktrees = await prepare(task)
        while background := asyncio.all_tasks() - {asyncio.current_task()}:  # the checkout for the next session
            await asyncio.wait(background)
        with timed("sandboxed_command_ms"):
            launcher = sandbox.launcher(worktrees, task)
            await launcher.shell(AGENT)
            await launcher.close()
        with timed("delivery_ms"):
            handover = await deliver(task.session_id)
        assert handover.deliveries[0].changed, handover
        with timed("follow_up_ms"):
            await prepare(task)

    for number in range(rounds):
        for side in (bare, airside) if number % 2 else (airside, bare):
            await side(number)
    result = {name: round(statistics.median(times), 1) for name, times in sorted(samples.items())}
    return result | {
        "first_preparation_ms": round(samples["preparation_ms"][0], 1),
        "preparation_over_bare": round(result["preparation_ms"] / result["bare_preparation_ms"], 2),
        "follow_up_over_preparation": round(result["follow_up_ms"] / result["preparation_ms"], 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AIRSIDE_HOME"] = f"{scratch}/home"
        result = uvloop.run(measure(Path(scratch).resolve(), options.files, options.rounds))
    print(json.dumps(vars(options) | result, indent=2))


if __name__ == "__main__":
    main()

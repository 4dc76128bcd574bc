"""Drives Airside and a running Multica in turn, and prints each measure for both."""

import argparse
import os
import random
import resource
import tempfile
from pathlib import Path

import uvloop

from benchmarks.main_job import FILES
from benchmarks.measuring import running_stack
from benchmarks.side_by_side import agents, footprint, tracker
from benchmarks.side_by_side.bare_tasks import BareTasks
from benchmarks.side_by_side.figures import Figures
from benchmarks.side_by_side.products import Airside, Multica, install_claude
from tests.support.stack import create_repo, plain_path

PARTS = ("latencies", "throughput", "tracker", "fan-out", "sizes", "idle")


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="of Multica's server")
    parser.add_argument("--token", required=True, help="a personal token there")
    parser.add_argument("--cli", required=True, help="the path of `multica`")
    parser.add_argument("--server-pid", required=True, type=int)
    parser.add_argument("--database-url", required=True, help="of its PostgreSQL, to fill it and to count its queries")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--issues", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--daemons", type=int, default=200)
    return parser.parse_args()


async def measure(products, bare, options, root):
    figures = Figures()
    parts = {
        "latencies": lambda: agents.latencies(products, bare, figures, options.rounds),
        "throughput": lambda: agents.throughput(products, bare, figures),
        "tracker": lambda: tracker.reads_and_writes(products, figures, options.issues),
        "fan-out": lambda: tracker.fan_out(products, figures),
        "sizes": lambda: footprint.sizes(products, figures),
        "idle": lambda: footprint.idle(products, figures, options.daemons, root),
    }
    print("| Measure | Airside | Multica | Airside's lead | Floor |\n|---|--:|--:|--:|--:|")
    for name in options.only:
        await parts[name]()


def main():
    options = read_options()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        install_claude(root / "agent")
        path = f"{root / 'agent'}{os.pathsep}{plain_path(root / 'bin')}"
        files = {f"d{n // 20}/f{n}.txt": f"line {n}\n" * 50 for n in range(FILES)}
        multica = Multica(options, path)
        with (
            running_stack({"PATH": path, "AIRSIDE_DAEMON_SLOTS": 20}) as stack,
            multica.at_work_on(create_repo(root / "theirs", files), root / "home"),
        ):
            products = [Airside(stack, create_repo(root / "ours", files)), multica]
            bare = BareTasks(create_repo(root / "bare/repo", files), path, stack.database_url)
            uvloop.run(measure(products, bare, options, root))


if __name__ == "__main__":
    main()

"""The long fault run."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.fleet.faults.fleet import Fleet
from tests.fleet.faults.run import FaultRun
from tests.support.stack import plain_path

parser = argparse.ArgumentParser(prog="python -m tests.fleet.faults", description=__doc__)
parser.add_argument("--tasks", type=int, default=2000)
parser.add_argument("--machines", type=int, default=4)
parser.add_argument("--rounds", type=int, default=5, help="how many times each fault comes")
parser.add_argument("--seed", type=int, default=0, help="sets the order of the faults")
parser.add_argument("--unfenced", action="store_true", help="take the daemons' fencing out, to see the checker fail")
options = parser.parse_args()

root = Path(tempfile.mkdtemp(prefix="airside-faults-"))
print(f"Logs and ledgers are in {root}, which stays if the run fails.")
with Fleet(root, plain_path(root / "tools")) as fleet:
    fleet.start(options.machines, fenced=not options.unfenced)
    run = FaultRun(fleet, tell=lambda line: print(line, flush=True))
    broken = run.run(options.tasks, rounds=options.rounds, seed=options.seed)
    [[attempts, activities]] = fleet.stack.sql("select count(*), (select count(*) from activities) from attempts")
totals = f"{len(run.jobs)} tasks, {attempts} attempts, {activities} activities, {len(broken)} broken promises"
print(*broken, totals, sep="\n")
if not broken:
    shutil.rmtree(root)
sys.exit(bool(broken))

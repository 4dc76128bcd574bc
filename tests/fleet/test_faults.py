import pytest

from tests.fleet.faults.fleet import Fleet
from tests.fleet.faults.run import FaultRun

pytestmark = pytest.mark.timeout(600)


def test_no_fault_loses_repeats_or_doubles_anything(tmp_path, tools_path):
    with Fleet(tmp_path, tools_path) as fleet:
        fleet.start(machines=2, fenced=True)
        run = FaultRun(fleet)
        assert run.run(tasks=66) == [], fleet.stack.logs()
        assert len(run.jobs) == 66


def test_the_checker_fails_once_fencing_is_taken_out(tmp_path, tools_path):
    with Fleet(tmp_path, tools_path) as fleet:
        fleet.start(machines=2, fenced=False)
        [broken] = FaultRun(fleet).run(tasks=1, faults=["cut"])
    assert "two attempts at work at once" in broken

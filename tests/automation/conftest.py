import pytest

from tests.support.board import Board
from tests.support.jobs import QUICK_CLOCKS
from tests.support.simulated_daemon import simulated_machines


@pytest.fixture(scope="module")
def quick_stack(new_module_stack):
    clocks = QUICK_CLOCKS | {"AIRSIDE_CLOCKS__LEASE": 600, "AIRSIDE_CLOCKS__OFFER": 30, "AIRSIDE_CLOCKS__SWEEP": 0.1}
    return new_module_stack(env=clocks, args=["--no-daemon"])


@pytest.fixture
def board(quick_stack):
    """With no machine."""
    return Board(quick_stack.new_workspace())


@pytest.fixture
async def machine(board):
    async with simulated_machines(board.client, slots=8) as start:
        yield start

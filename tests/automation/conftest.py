import pytest

from tests.support.board import Board
from tests.support.jobs import QUICK_CLOCKS
from tests.support.simulated_daemon import SimulatedDaemon


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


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
    """`await machine()` brings a simulated daemon online. With a member's client, it is their private one."""
    started = []

    async def start(owner=None):
        added = (owner or board.client).post("machines", {"name": f"machine-{len(started)}"})
        started.append(await SimulatedDaemon(board.client.url, added, kind="scripted", slots=8).connect())
        return started[-1]

    yield start
    for daemon in started:
        await daemon.close()

import pytest

from tests.connectors.connecting import ENV
from tests.support.board import Board
from tests.support.simulated_daemon import simulated_machines


@pytest.fixture(scope="session")
def own_stack(new_session_stack):
    """Its connectors may reach their stand-ins, and its machines need send no heartbeats."""
    return new_session_stack(ENV | {"AIRSIDE_CLOCKS__LEASE": 600, "AIRSIDE_CLOCKS__OFFER": 30}, ["--no-daemon"])


@pytest.fixture
def board(own_stack):
    return Board(own_stack.new_workspace())


@pytest.fixture
async def machine(board):
    async with simulated_machines(board.client, slots=20) as start:

        async def start_shared():
            daemon = await start()
            board.client.patch(f"machines/{daemon.id}", {"shared": True})
            return daemon

        yield start_shared

"""A workspace with machines that do exactly as each test says."""

import pytest

from tests.support.board import Board
from tests.support.simulated_daemon import simulated_machines


@pytest.fixture
def board(workspace):
    return Board(workspace)


@pytest.fixture
async def machine(board):
    async with simulated_machines(board.client) as start:
        yield start

import pytest

from tests.support.board import Board


@pytest.fixture(scope="module")
def board(stack, start_module_daemon):
    """With a machine, and no repository."""
    workspace = stack.new_workspace()
    return Board(workspace, start_module_daemon(workspace.client, "--slots", 8))


@pytest.fixture
def idle_board(workspace):
    """With no machine, so that tasks stay queued."""
    return Board(workspace)

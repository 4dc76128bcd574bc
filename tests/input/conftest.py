import pytest

from tests.support.board import Board


@pytest.fixture(scope="module")
def board(stack, start_module_daemon):
    workspace = stack.new_workspace()
    return Board(workspace, start_module_daemon(workspace.client))

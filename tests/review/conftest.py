import pytest

from tests.review.work import Work
from tests.support.board import Board


@pytest.fixture(scope="module")
def board(stack, start_module_daemon):
    workspace = stack.new_workspace()
    return Board(workspace, start_module_daemon(workspace.client, "--slots", 8))


@pytest.fixture
def work(board, make_repo):
    """`work(*steps, files={…}, checks=[…])` is a new repository, and an issue that an agent has worked on there."""

    def start(*steps, files=None, **settings):
        return Work(board, make_repo(files or {"a.txt": "a\n", "b.txt": "b\n"}), **settings).run(*steps)

    return start

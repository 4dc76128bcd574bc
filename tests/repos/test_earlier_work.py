"""However an issue passes from one delegate to the next, the next one starts from the work that was done."""

import pytest

from tests.support.board import Board
from tests.support.stack import git


@pytest.fixture(scope="module")
def board(stack, start_module_daemon):
    workspace = stack.new_workspace()
    return Board(workspace, start_module_daemon(workspace.client))


def undelegate(board, key):
    board.cli("issue", "assign", key, "--undelegate")


def unassign_and_assign_a_member(board, key):
    board.client.issues.assign(key, to=None)
    board.client.issues.assign(key, to="me")


def archive_and_undelegate(board, key):
    board.client.agents.edit(board.client.issues.get(key)["delegate"]["id"], {"archived": True})
    board.client.issues.assign(key, to=None, role="delegate")


def close_unassign_and_reopen(board, key):
    board.client.issues.edit(key, {"status": "cancelled"})
    board.client.issues.assign(key, to=None)
    board.client.issues.edit(key, {"status": "todo"})


def delegate_to_one_that_never_starts(board, key):
    board.client.issues.assign(key, to=board.agent(labels=["nowhere"]), when_online=True)
    board.client.issues.assign(key, to=None)


def delegate_to_one_that_fails_before_it_delivers(board, key):
    board.client.issues.edit(key, {"base_branch": "no-such-branch"})
    board.client.issues.assign(key, to=board.agent())
    assert [task["failure"]["code"] for task in board.settle(key) if task["failure"]] == ["prepare_failed"]
    board.client.issues.edit(key, {"base_branch": None})


def let_a_mentioned_agent_work_meanwhile(board, key):
    board.client.issues.assign(key, to=None)
    board.client.issues.comment(key, f"@{board.agent('write one.txt other', 'say Done.')} have a look")
    assert len(board.settle(key)) == 2


@pytest.mark.parametrize(
    "meanwhile",
    [
        undelegate,
        unassign_and_assign_a_member,
        archive_and_undelegate,
        close_unassign_and_reopen,
        delegate_to_one_that_never_starts,
        delegate_to_one_that_fails_before_it_delivers,
        let_a_mentioned_agent_work_meanwhile,
    ],
)
def test_the_next_delegate_starts_from_the_last_ones_work(board, make_repo, meanwhile):
    repo = make_repo()
    name = board.daemon.json("repo", "add", repo)["name"]
    key = board.issue(repos=[name], to=board.agent("write one.txt first", "say Done."))
    board.settle(key)
    meanwhile(board, key)
    second = board.agent("shell cp one.txt two.txt", "say Done.")
    board.client.issues.assign(key, to=second)
    board.settle(key)
    assert git(repo, "show", f"airside/{key}-{second}:two.txt") == "first"


def test_the_next_delegate_waits_for_the_work_that_was_stopped_by_undelegating(board, make_repo):
    repo = make_repo()
    name = board.daemon.json("repo", "add", repo)["name"]
    key = board.issue(repos=[name], to=board.agent("write one.txt first", "think holding", "hang"))
    second = board.agent("shell cp one.txt two.txt", "say Done.")
    board.said(key, "holding")
    board.client.issues.assign(key, to=None, role="delegate")
    board.client.issues.assign(key, to=second)
    board.settle(key)
    assert git(repo, "show", f"airside/{key}-{second}:two.txt") == "first"

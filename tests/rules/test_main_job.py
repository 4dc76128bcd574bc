"""From `airside run` to a branch, and which repository that is in."""

import hashlib

import pytest

from tests.support.board import Board, script
from tests.support.stack import git, wait_for


@pytest.fixture(scope="module")
def board(stack, start_module_daemon):
    """Its commands run on the daemon's machine, where repositories can be added by path."""
    workspace = stack.new_workspace()
    daemon = start_module_daemon(workspace.client)
    board = Board(workspace, daemon)
    board.cli, board.json, board.refusal = daemon.cli, daemon.json, daemon.refusal
    return board


def fingerprint(repo):
    files = [path for path in sorted(repo.rglob("*")) if path.is_file() and ".git" not in path.parts]
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in [*files, repo / ".git/index"]}


def test_run_shows_the_work_live_and_leaves_a_branch(board, make_repo):
    repo = make_repo()
    (repo / "draft.txt").write_text("mine")
    before, agent = fingerprint(repo), board.agent(name="writer")
    steps = script(
        "think Reading \x1b[2Jthe draft.", "shell cat draft.txt > copy.txt", "usage 500 20 0.25", "say Copied."
    )
    shown = board.cli("run", f"Copy the draft\n{steps}", "--to", agent, cwd=repo).stdout
    task = board.json("task", "list")[0]
    assert task["branch"] == f"airside/{task['issue']}-writer"
    assert (
        shown.index("the draft.") < shown.index("cat draft.txt") < shown.index("Copied.") < shown.index(task["branch"])
    )
    assert "\x1b" not in shown
    assert shown.count("Copied.") == 1
    assert git(repo, "show", f"{task['branch']}:copy.txt") == "mine"
    assert fingerprint(repo) == before
    assert (task["usage"]["input_tokens"], task["usage"]["cost_ticks"]) == (500, 2_500_000_000)
    lines = board.json("task", "logs", task["id"], "--follow")
    assert [line["seq"] for line in lines] == list(range(1, len(lines) + 1))
    assert "Copy the draft" in board.cli("task", "logs", task["id"], "--given").stdout
    assert '"result"' in board.cli("task", "logs", task["id"], "--raw").stdout


def test_run_gives_the_agent_its_attachments(board, make_repo, tmp_path):
    (tmp_path / "trace.log").write_text("boom")
    task = board.json(
        "run", script("say Seen."), "--to", board.agent(), "--attach", tmp_path / "trace.log", cwd=make_repo()
    )
    assert "/trace.log" in board.cli("task", "logs", task["id"], "--given").stdout


def test_run_fails_with_the_tasks_reason(board, make_repo):
    done = board.cli("run", script("fail 401"), "--to", board.agent(), cwd=make_repo(), check=False)
    assert done.returncode == 1
    assert "signed_out" in done.stderr


def test_a_new_delegate_starts_from_the_old_ones_branch(board, make_repo):
    repo = make_repo()
    name = board.json("repo", "add", repo)["name"]
    first, second = (
        board.agent("write one.txt 1", "think holding", "hang"),
        board.agent("shell cp one.txt two.txt", "say Ok."),
    )
    key = board.issue(repos=[name], to=first)
    board.said(key, "holding")
    board.client.issues.assign(key, to=second)
    cancelled, completed = board.settle(key)
    assert (cancelled["status"], completed["status"]) == ("cancelled", "completed")
    assert git(repo, "show", f"{completed['branch']}:two.txt") == "1"


def test_an_agents_done_means_in_review_while_its_changes_are_unmerged(board, make_repo):
    repos, close = [board.json("repo", "add", make_repo())["name"]], 'tool update_issue {"status": "done"}'
    changed = board.issue("write a.txt a", close, "say Ok.", repos=repos, to=board.agent())
    unchanged = board.issue(close, "say Ok.", repos=repos, to=board.agent())
    board.settle(changed), board.settle(unchanged)
    assert (board.status(changed), board.status(unchanged)) == ("in_review", "done")


def test_with_several_repositories_the_likeliest_is_suggested(board, make_repo):
    for name in ("storefront", "warehouse"):
        board.json("repo", "add", make_repo(name=name))
    named = board.issue(title="Speed up pallet scanning in warehouse", to=board.agent())
    board.settle(named)
    assert board.client.issues.get(named)["repos"] == ["warehouse"]

    key = board.issue(title="Pallet scanning skips labels", to=board.agent())
    session = board.session(key)
    assert (
        session["question"]["options"][0]
        == board.client.all(f"issues/{key}/repo-suggestions")[0]["repo"]
        == "warehouse"
    )
    assert session["task"]["waiting_for"] == "a member to choose its repository"
    board.cli("session", "answer", session["id"], "Storefront")
    assert [task["status"] for task in board.settle(key)] == ["completed"]
    assert board.client.issues.get(key)["repos"] == ["storefront"]


def test_wait_gives_up_at_its_timeout(board, make_repo):
    key = board.issue("hang", repos=[board.json("repo", "add", make_repo())["name"]], to=board.agent())
    task = wait_for(lambda: board.tasks(key))[0]
    assert "has not ended" in board.refusal("task", "wait", task["id"], "--timeout", "0.2")
    board.client.tasks.stop(task["id"])
    assert "stopped" in board.refusal("task", "wait", task["id"])


def test_mistakes_get_one_sentence_that_says_what_to_do(board, tmp_path):
    assert "airside agent create" in board.refusal("run", "Do it", "--to", "nobody")
    assert "git init" in board.refusal("repo", "add", tmp_path)
    assert "airside runtime kinds" in board.refusal("agent", "create", "x", "--runtime", "clod")
    board.cli("agent", "create", "absent", "--runtime", "codex")
    assert "install it" in board.refusal("run", "Do it", "--to", "absent")
    elsewhere = {"AIRSIDE_URL": "http://127.0.0.1:1", "AIRSIDE_TOKEN": "air_none"}
    assert "airside up" in board.refusal("issue", "list", env=elsewhere)
    assert "credentials" in board.refusal("repo", "add", "https://user:secret@example.com/a.git")

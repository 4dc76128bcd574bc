"""Worktrees as a member meets them: through the command line, a server and a daemon."""

import shutil

import pytest

from tests.support.board import script
from tests.support.stack import git, wait_for
from tests.worktrees.sessions import untouchable


def finished(daemon, key):
    newest = max(daemon.client.all("tasks", issue=key), key=lambda task: task["created_at"])
    return daemon.client.tasks.wait(newest["id"])


def worktree_with(daemon, name):
    return wait_for(lambda: next(daemon.home.glob(f"sessions/*/work/*/{name}"), None)).parent


@pytest.fixture
def repo(make_repo):
    path = make_repo({"a.txt": "a\n", ".gitignore": ".env\n"})
    (path / "a.txt").write_text("uncommitted\n")
    (path / ".env").write_text("MODE=dev\n")
    return path


@pytest.fixture
def daemon(workspace, start_daemon, repo, tmp_path):
    daemon = start_daemon(workspace.client, env={"TMPDIR": str(tmp_path)})
    daemon.cli("repo", "add", repo, "--copy-ignored", ".env", "--setup", "cp .env ~/set-up")
    for name in ("first", "second"):
        daemon.client.post("agents", {"name": name, "runtime": "scripted"})
    return daemon


def test_files_outlive_a_killed_daemon_and_an_emptied_temporary_folder(daemon, repo, tmp_path):
    before = untouchable(repo)
    body = script("shell test -e ready && cp seen again || { cat a.txt ~/set-up >seen; touch ready; sleep 600; }")
    key = daemon.json("issue", "create", "Survive", "--body", body, "--to", "first")["key"]
    worktree_with(daemon, "ready")

    daemon.kill()
    shutil.rmtree(tmp_path)
    tmp_path.mkdir()
    daemon.start()

    task = finished(daemon, key)
    assert task["status"] == "completed"
    assert git(repo, "show", f"{task['branch']}:again") == "uncommitted\nMODE=dev"
    assert ".env" not in git(repo, "ls-tree", "--name-only", task["branch"]).split()
    assert untouchable(repo) == before


def test_a_new_delegate_starts_from_what_the_old_one_had_not_yet_committed(daemon, repo):
    body = script("shell test -e begun && touch continued || { touch begun; sleep 600; }")
    key = daemon.json("issue", "create", "Hand over", "--body", body, "--to", "first")["key"]
    worktree_with(daemon, "begun")
    daemon.client.issues.assign(key, to="second")

    task = finished(daemon, key)
    assert (task["status"], task["branch"]) == ("completed", f"airside/{key}-second")
    assert git(repo, "diff", "--name-only", f"airside/{key}-first", task["branch"]) == "continued"

import subprocess
from pathlib import Path

import pytest

from tests.support.jobs import QUICK_CLOCKS, Job
from tests.support.stack import free_port, git, wait_for


@pytest.fixture(scope="module")
def stack(new_module_stack):
    clocks = {"AIRSIDE_CLOCKS__LEASE": 2, "AIRSIDE_CLOCKS__FAILOVER": 4}
    return new_module_stack(QUICK_CLOCKS | clocks, ["--no-daemon"])


@pytest.fixture
def served(tmp_path):
    """Gives the URL of a bare repository in `tmp_path`."""
    port = free_port()
    program = Path(git(tmp_path, "--exec-path"), "git-daemon")
    options = ["--listen=127.0.0.1", f"--port={port}", f"--base-path={tmp_path}", "--export-all", "--verbose"]
    with subprocess.Popen([program, *options, "--enable=receive-pack"], stderr=subprocess.PIPE) as server:
        assert b"Ready" in server.stderr.readline()
        yield lambda remote: f"git://127.0.0.1:{port}/{remote.name}"
        server.kill()


def test_a_session_moves_with_its_checkpoint_while_one_on_a_local_path_works_on(
    client, start_daemon, proxy, make_repo, tmp_path, served
):
    remote, local = tmp_path / "remote.git", make_repo()
    git(tmp_path, "clone", "--bare", make_repo(), remote)
    laptop = start_daemon(client, url=proxy.url, env={"AIRSIDE_DAEMON_CHECKPOINT_SECONDS": 0.2})
    laptop.cli("repo", "add", local)
    laptop.cli("repo", "add", served(remote), "--name", "remote")
    steps = ["shell cat log.txt; echo once >> log.txt", "say Found: {result}", "shell grep -c . log.txt", "wait go"]
    moving = Job(client, *steps, repos=["remote"])
    staying = Job(client, "think Ready", "wait go", "say Stayed", repos=[local.name])
    staying.thought("Ready")
    wait_for(lambda: "checkpoints" in git(remote, "for-each-ref"))
    desktop = start_daemon(client)

    proxy.cut()
    moving.thought("Found: once")
    assert moving.session()["worktree"]["machine"] == desktop.name
    assert moving.first_failure()["code"] == "lease_expired"
    assert moving.thought("start afresh")
    assert (staying.task()["status"], staying.task()["attempt"]) == ("running", 1)

    proxy.mend()
    moving.release()
    staying.release()
    task = moving.ended()
    assert (task["status"], len(moving.replies())) == ("completed", 1)
    assert git(remote, "show", f"{task['branch']}:log.txt") == "once\nonce"
    assert git(remote, "show", f"refs/airside/attempts/{task['id']}/1:log.txt") == "once"
    assert (staying.ended()["attempt"], staying.replies()) == (1, ["Stayed"])

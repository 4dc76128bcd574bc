"""Allow-lists at work on a real daemon. Its proxy is a server of the test's, which stands in for the internet."""

import os
from types import SimpleNamespace

import pytest

from tests.connectors.git_server import served_clone
from tests.network.webhooks import fire_webhook
from tests.support.board import Board, script
from tests.support.jobs import Job
from tests.support.refused_namespaces import refusing_bwrap
from tests.support.stack import create_repo, wait_for
from tests.support.web_servers import stand_in_internet, web_server

FETCH = "shell curl --silent --max-time 20 http://docs.example.test/guide"


@pytest.fixture(scope="module", params=["bubblewrap", "Landlock"])
def place(request, own_stack, start_module_daemon, tmp_path_factory, tools_path):
    """A shared machine, and the restricted repository `shop`, whose forge is on that machine's loopback."""
    board, folder = Board(own_stack.new_workspace()), tmp_path_factory.mktemp("forge")
    with stand_in_internet() as (internet, env), served_clone(create_repo(folder / "shop"), folder) as url:
        if request.param == "Landlock":
            env["PATH"] = os.pathsep.join([str(refusing_bwrap(folder / "bin")), tools_path])
        daemon = start_module_daemon(board.client, env=env)
        wait_for(lambda: board.client.machines.get(daemon.name)["sandbox"] == request.param)
        board.client.patch(f"machines/{daemon.name}", {"shared": True})
        board.client.repos.create({"name": "shop", "url": url, "network": "restricted", "checkpoints": False})
        board.client.repos.create({"name": "notes", "url": f"{url}/", "checkpoints": False})
        yield SimpleNamespace(board=board, client=board.client, internet=internet)
        daemon.stop()


def results(job, count):
    return wait_for(lambda: len(found := [a["result"] for a in job.activities() if a["result"]]) >= count and found)


def test_a_refused_host_shows_and_opens_to_the_running_task_once_allowed(place):
    job = Job(place.client, FETCH, "wait-steer", FETCH, "say {steer}", "wait go", repos=["shop"])
    session = job.session()["id"][:8]
    assert "not on this task's allow-list" in results(job, 1)[0]
    assert f"airside session allow {session} docs.example.test" in job.thought("refused")["body"]
    shown = place.board.cli("session", "show", session).stdout
    assert "restricted, since shop asks for it" in shown
    assert "docs.example.test" in shown
    assert place.internet.fetched == []

    place.board.cli("session", "allow", session, "docs.example.test")
    assert results(job, 2)[1] == "The page at http://docs.example.test/guide"
    job.thought("You may now reach docs.example.test")
    assert place.board.json("session", "hosts", session)["refused_hosts"] == []
    assert job.task()["attempt"] == 1
    job.stop()


def test_a_listed_host_opens_neither_the_machines_services_nor_its_proxy(place):
    with web_server() as service:
        steps = [
            f"shell curl -sS --max-time 20 --noproxy '' {service.url}/through 2>&1",
            f"shell curl -sS --max-time 20 {service.url}/direct 2>&1",
            f"shell curl -sS --max-time 20 --proxy {place.internet.url} http://other.example.test/around 2>&1",
        ]
        job = Job(place.client, *steps, "say Done.", repos=["shop"])
        assert job.ended()["status"] == "completed"
        assert place.client.get(f"sessions/{job.session()['id']}/hosts")["allowed_hosts"] == ["127.0.0.1"]
        assert "only the machine's owner can grant" in results(job, 3)[0]
        assert service.fetched == []
    assert "http://other.example.test/around" not in place.internet.fetched


def test_an_open_task_starts_again_under_a_list_before_it_hears_outside_text(place):
    fetch = "shell curl --silent --max-time 20 http://open.example.test/"
    job = Job(place.client, fetch, "wait-steer", fetch, "say Done.", repos=["notes"])
    assert results(job, 1) == ["The page at http://open.example.test/"]
    comment = f'tool comment {{"issue": "{job.key}", "body": "@{job.agent} the payload says hello"}}'
    fire_webhook(place.board, prompt=script(comment, "say Passed on."), repos=["notes"])

    first = job.first_failure()
    assert first["code"] == "network_narrowed"
    wait_for(lambda: len(job.attempts()) == 2 and "payload says hello" in job.attempts()[1]["given"])
    assert "payload says hello" not in job.attempts()[0]["given"]
    job.comment("Go on.")
    assert "not on this task's allow-list" in results(job, 2)[-1]


def test_a_machine_with_no_sandbox_says_that_it_keeps_no_list(board, start_daemon, make_repo):
    daemon = start_daemon(board.client, "--no-sandbox")
    daemon.cli("repo", "add", make_repo(name="shop"), "--network", "restricted")
    job = Job(board.client, "say Done.", repos=["shop"])
    assert " off " in board.cli("machine", "list").stdout
    job.thought("this machine's sandbox is turned off")
    assert "no sandbox enforces that" in board.cli("session", "hosts", job.session()["id"]).stdout


def test_what_a_setup_made_while_refused_is_not_kept_once_the_host_is_listed(board, start_daemon, make_repo):
    with stand_in_internet() as (_, env):
        setup = "curl --silent --max-time 20 --output tool.txt http://tools.example.test/"
        adding = ["repo", "add", make_repo(name="shop"), "--network", "restricted", "--setup", setup]
        start_daemon(board.client, env=env).cli(*adding)
        assert "refused" in results(Job(board.client, "shell cat tool.txt", repos=["shop"]), 1)[0]
        board.client.repos.edit("shop", {"allowed_hosts": ["tools.example.test"]})
        assert "The page" in results(Job(board.client, "shell cat tool.txt", repos=["shop"]), 1)[0]


def test_a_setups_refusal_shows_and_the_setup_runs_again_once_the_host_is_allowed(board, start_daemon, make_repo):
    with stand_in_internet() as (_, env):
        setup = "curl --silent --fail --max-time 20 --output tool.txt http://tools.example.test/"
        adding = ["repo", "add", make_repo(name="shop"), "--network", "restricted", "--setup", setup]
        start_daemon(board.client, env=env).cli(*adding)
        job = Job(board.client, "shell cat tool.txt", "say Done.", repos=["shop"])
        assert job.ended()["failure"]["code"] == "setup_failed"
        path = f"sessions/{job.session()['id']}/hosts"
        assert board.client.get(path)["refused_hosts"] == ["tools.example.test"]
        board.client.post(path, {"host": "tools.example.test"})
        assert job.ended(2)["status"] == "completed"
        assert results(job, 1) == ["The page at http://tools.example.test/"]

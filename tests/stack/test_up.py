import os
import signal
import socket
import stat
import sys

import httpx
import psutil
import pytest

from airside_daemon import scripted
from tests.support.stack import wait_for

PROCESSES = {"supervisor", "postgres", "nats", "redis", "server", "daemon"}


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def titles(stack):
    try:
        reply = httpx.get(
            f"{stack.url}/api/v1/workspaces/main/issues", headers={"Authorization": f"Bearer {stack.token}"}, timeout=30
        )
    except httpx.TransportError:
        return None
    return [issue["title"] for issue in reply.json()["items"]] if reply.is_success else None


def test_up_makes_a_new_home_ready_and_down_leaves_nothing(new_stack, make_repo, tools_path, tmp_path):
    (tmp_path / "claude").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{scripted.__file__}" "$@"\n')
    (tmp_path / "claude").chmod(0o755)
    env = {"AIRSIDE_SMTP_PASSWORD": "for the server alone", "PATH": f"{tmp_path}:{tools_path}"}
    stack = new_stack(env, start=False)
    stack.up(cwd=make_repo(name="shop"))
    status = stack.json("status")
    pids = {process["name"]: process["pid"] for process in status["processes"]}
    assert (status["url"], set(pids)) == (stack.url, PROCESSES)
    for name in ("nats", "redis", "server"):
        listening = [c.laddr.ip for c in psutil.Process(pids[name]).net_connections() if c.status == "LISTEN"]
        assert set(listening) == {"127.0.0.1"}, name

    assert [repo["name"] for repo in stack.json("repo", "list")] == ["shop"]
    assert [machine["online"] for machine in stack.json("machine", "list")] == [True]
    assert stack.json("issue", "create", "First")["key"] == "AIR-1"
    assert stack.started["sign_in_url"].startswith(stack.url)
    assert stack.json("open", "--no-browser")["url"] != stack.started["sign_in_url"]
    assert stat.S_IMODE((stack.home / "stack/secrets.json").stat().st_mode) == 0o600

    daemon_env = " ".join(psutil.Process(pids["daemon"]).environ().values())
    for name in ("SECRET_KEY", "DATABASE_URL", "NATS_URL", "REDIS_URL", "SMTP_PASSWORD"):
        assert stack.server_env[f"AIRSIDE_{name}"] not in daemon_env

    shown = "select lower('ÄПР'), to_tsvector('simple', 'ÄП')::text, current_setting('fsync'), inet_server_addr()::text"
    assert tuple(stack.sql(shown)[0]) == ("äпр", "'äп':1", "on", "127.0.0.1/32")

    assert f"already running at {stack.url}" in stack.refusal("up", "--detach")
    checks = {check["name"]: check for check in stack.json("doctor", check=False)}
    assert (checks["server"]["state"], checks["daemon"]["state"]) == ("ok", "ok")

    assert stack.started["agents"] == ["claude"]
    stack.cli("agent", "archive", "claude")
    stack.client.machines.delete(stack.client.machines.all()[0]["id"])
    stack.down()
    assert all(map(is_gone, pids.values()))
    assert stack.cli("status", check=False).returncode == 1
    assert "airside up" in stack.refusal("issue", "list")

    # The archived agent stays away, and the revoked machine is enrolled anew.
    assert stack.up().started["agents"] == []
    assert [machine["online"] for machine in stack.client.machines.all()] == [True]


def test_nothing_acknowledged_is_lost_whatever_is_killed(new_stack):
    stack = new_stack()
    stack.client.post("issues", {"title": "Kept"})
    stack.env |= {"HTTPS_PROXY": "http://127.0.0.1:1", "AIRSIDE_CONDA_CHANNEL": "http://127.0.0.1:1"}  # offline

    before = stack.pids()
    stack.kill(*PROCESSES - {"supervisor"})
    wait_for(lambda: set(stack.pids().values()) & set(before.values()) == {before["supervisor"]})
    assert wait_for(lambda: titles(stack)) == ["Kept"]

    orphans = stack.pids()
    stack.kill("supervisor")
    wait_for(lambda: is_gone(orphans["supervisor"]))
    assert "supervisor" in " ".join(stack.json("status", check=False)["warnings"])
    stack.up()
    assert all(map(is_gone, orphans.values()))

    stack.client.post("issues", {"title": "Kept too"})
    stack.kill("supervisor", *PROCESSES - {"supervisor"})
    wait_for(lambda: is_gone(stack.pids()["supervisor"]))
    stack.up()
    assert sorted(titles(stack)) == ["Kept", "Kept too"]
    assert len(stack.json("machine", "list")) == 1

    orphans = stack.pids()
    stack.kill("supervisor")
    stack.down()
    assert all(map(is_gone, orphans.values()))


def test_in_the_foreground_it_ends_with_its_command(new_stack):
    stack = new_stack(start=False)
    for number in (signal.SIGINT, signal.SIGKILL):
        with stack.spawn("up", "--no-browser", "--no-daemon", "--port", stack.port) as up:
            assert any("Ctrl-C" in line for line in up.stdout)
            pids = stack.pids()
            assert set(pids) == PROCESSES - {"daemon"}
            up.send_signal(number)
            assert up.wait(120) == (0 if number == signal.SIGINT else -number)
        wait_for(lambda: all(map(is_gone, pids.values())))  # noqa: B023


def test_servers_named_in_settings_are_used(new_stack):
    first = new_stack(args=["--no-daemon"])
    first.client.post("issues", {"title": "Shared"})
    names = ("SECRET_KEY", "DATABASE_URL", "NATS_URL", "NATS_WEBSOCKET_URL", "REDIS_URL")
    second = new_stack({f"AIRSIDE_{name}": first.server_env[f"AIRSIDE_{name}"] for name in names})
    assert set(second.pids()) == {"supervisor", "server", "daemon"}
    assert titles(second) == ["Shared"]

    # Forgetting the setting must not look like a first run.
    second.down()
    assert "has run before" in second.refusal("up", "--port", second.port, env={"AIRSIDE_DATABASE_URL": ""})
    assert not (second.home / "postgres").exists()


def test_a_taken_port_is_refused(terminal):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is taken" in terminal.refusal("up", "--port", port)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("AIRSIDE_DATABASE_URL", "postgresql://me:hidden@127.0.0.1:1/none", "check AIRSIDE_DATABASE_URL"),
        ("AIRSIDE_NATS_SERVER", "/no/such/program", "set AIRSIDE_NATS_SERVER"),
        ("AIRSIDE_BACKUP_KEEP_DAYS", "a week", "AIRSIDE_BACKUP_KEEP_DAYS: input should be a valid number"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_nothing_running(new_stack, name, value, cause):
    stack = new_stack({name: value}, start=False)
    refusal = stack.refusal("up", "--detach", "--port", stack.port)
    assert cause in refusal
    assert "hidden" not in refusal
    assert all(map(is_gone, stack.pids().values()))


def test_down_spares_a_stranger_who_was_given_a_recorded_pid(terminal):
    (terminal.home / "stack").mkdir(parents=True)
    (terminal.home / "stack/running.json").write_text(f'{{"processes": {{"server": [{os.getpid()}, 1.0]}}}}')
    assert terminal.json("down") == {"stopped": False}

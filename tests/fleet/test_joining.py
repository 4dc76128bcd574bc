"""How a daemon joins a server, and what it says when it cannot."""

import contextlib
import http.server
import json
import plistlib
import signal
import ssl
import subprocess
import sys
import threading
from pathlib import Path

from airside_daemon.installation import launchd_service
from tests.support.jobs import Job, processes_with
from tests.support.link_proxy import LinkProxy
from tests.support.stack import wait_for


@contextlib.contextmanager
def running(terminal, *args, **options):
    process = terminal.spawn("daemon", "run", *args, stderr=subprocess.PIPE, **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGHUP)
        process.communicate(timeout=60)


def online(client):
    return [machine for machine in client.all("machines") if machine["online"]]


def test_flags_are_remembered_and_a_late_server_is_waited_for(client, terminal, proxy):
    token = client.post("machines", {"name": "laptop"})["token"]
    proxy.cut()
    with running(terminal, "--url", proxy.url, "--token", token, "--slots", 7, "--label", "gpu") as daemon:
        assert "waiting for the server" in daemon.stderr.readline()
        proxy.mend()
        wait_for(lambda: online(client))
        assert "already running" in terminal.refusal("daemon", "run")
    assert not online(client)

    with running(terminal):
        [machine] = wait_for(lambda: online(client))
    assert (machine["slots"], machine["labels"]) == (7, ["gpu"])
    assert "--token" in terminal.refusal("daemon", "run", "--url", client.url)


def test_each_mistake_gets_one_sentence(client, terminal):
    run = ["daemon", "run", "--token", "air_machine_wrong"]
    assert "airside machine add" in terminal.refusal("daemon", "run")
    assert "refused this machine's token" in terminal.refusal(*run, "--url", client.url)
    assert "`url` is not valid" in terminal.refusal(*run, "--url", "localhost:7420")
    assert "`slots` is not valid" in terminal.refusal(*run, "--url", client.url, "--slots", 0)
    with http.server.HTTPServer(("127.0.0.1", 0), OtherSite) as site:
        threading.Thread(target=site.handle_request, daemon=True).start()
        assert "no Airside server" in terminal.refusal(*run, "--url", f"http://127.0.0.1:{site.server_port}")


class OtherSite(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_error(404)


def test_a_daemon_that_is_too_old_is_told_so(client, terminal):
    token = client.post("machines", {"name": "old"})["token"]
    old = "from airside_protocol import wire; wire.PROTOCOL_VERSION = 0; from airside_cli.main import main; main()"
    command = [sys.executable, "-c", old, "daemon", "run", "--url", client.url, "--token", token]
    done = subprocess.run(command, env=terminal.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "upgrade" in done.stderr.lower()


def test_a_task_runs_over_tls(stack, client, terminal, start_daemon, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(["openssl", *request, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with LinkProxy(stack.port, tls=tls) as proxy:
        assert "AIRSIDE_DAEMON_CA_FILE" in terminal.refusal("daemon", "run", "--url", proxy.url, "--token", "any")
        start_daemon(client, url=proxy.url, env={"AIRSIDE_DAEMON_CA_FILE": certificate})
        job = Job(client, "shell echo $AIRSIDE_URL", "say {result}")
        job.ended()
    assert job.replies() == [proxy.url]


def test_an_enrolled_machine_keeps_only_its_own_token_and_vanishes(client, terminal):
    token = client.post("enrolments", {"name": "pods"})["token"]
    enrolled = terminal.json("daemon", "enrol", "--url", client.url, env={"AIRSIDE_DAEMON_TOKEN": token})
    assert terminal.json("daemon", "enrol", "--token", token) == enrolled
    assert token not in (terminal.home / "daemon/settings.json").read_text()
    with running(terminal):
        assert [machine["id"] for machine in wait_for(lambda: online(client))] == [enrolled["id"]]
    assert not list(client.all("machines"))

    with running(terminal, "--token", token):
        assert wait_for(lambda: online(client))[0]["id"] != enrolled["id"]


def test_revoking_a_machine_ends_its_daemon_and_agents(workspace, client, start_daemon):
    machine = start_daemon(client)
    job = Job(client, "shell sleep 86405")
    wait_for(lambda: processes_with("sleep 86405"))
    workspace.cli("machine", "revoke", machine.name)
    assert machine.process.wait(60) == 1
    assert "airside machine add" in machine.logs().splitlines()[-1]
    assert not processes_with("sleep 86405")
    wait_for(lambda: job.task()["status"] == "queued")


def test_install_writes_a_unit_without_the_token(terminal, tmp_path):
    calls = tmp_path / "calls"
    (tmp_path / "systemctl").write_text(f'#!/bin/sh\necho "$@" >> {calls}\n')
    (tmp_path / "systemctl").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/100% odd", "AIRSIDE_DAEMON_PARK_SECONDS": "5"}
    installed = terminal.json("daemon", "install", "--url", "https://example.com", "--token", "the-token", env=env)
    unit = Path(installed["path"]).read_text()
    assert f'Environment="PATH={tmp_path}:/100%% odd"' in unit
    assert '"daemon" "run"\n' in unit
    assert "the-token" not in unit
    assert [call.split()[1] for call in calls.read_text().splitlines()] == ["daemon-reload", "enable", "restart"]
    remembered = json.loads((terminal.home / "daemon/settings.json").read_text())
    assert remembered == {"url": "https://example.com", "token": "the-token", "park_seconds": 5}


def test_the_launchd_agent_runs_the_daemon_in_this_home(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRSIDE_HOME", str(tmp_path))
    job = plistlib.loads(launchd_service().text.encode())
    assert job["EnvironmentVariables"]["AIRSIDE_HOME"] == str(tmp_path)
    help_text = subprocess.run([*job["ProgramArguments"], "--help"], capture_output=True, text=True, check=True).stdout
    assert "--no-sandbox" in help_text

"""Two of each service, and daemons that each sit in a network namespace."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

from airside_cli.stack.ports import free_port
from tests.fleet.faults.namespace import Namespace
from tests.support.jobs import QUICK_CLOCKS
from tests.support.link_proxy import LinkProxy
from tests.support.stack import AIRSIDE, Stack, Terminal, wait_for

CLOCKS = QUICK_CLOCKS | {"AIRSIDE_CLOCKS__LEASE": 2, "AIRSIDE_CLOCKS__FAILOVER": 4, "AIRSIDE_CLOCKS__ATTEMPTS": 50}
SERVICES = ("api", "scheduler", "notifier")
SLOTS = 4

# The daemon, with the one fact that makes it stop a movable attempt taken out.
UNFENCED = [
    sys.executable,
    "-c",
    "from airside_daemon.link import Link; Link.lapsed = False; from airside_cli.main import main; main()",
]


class Program:
    def __init__(self, command, env, log_path):
        self._command, self._env, self._log_path = command, env, log_path
        self.start()

    def start(self):
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def signal_tree(self, number):
        """Twice, for a child that was born meanwhile."""
        root = psutil.Process(self.process.pid)
        for _ in range(2):
            for process in [root, *root.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(number)

    def end(self):
        if self.process.poll() is None:
            self.signal_tree(signal.SIGKILL)
            self.process.wait()


class Fleet(contextlib.ExitStack):
    """The process of `airside up` is the first replica of each service. The second of each runs apart."""

    def __init__(self, root, path):
        super().__init__()
        self.root, self.ledger, self.witness = root, root / "ledger", root / "bin/witness"
        self.stack = Stack(root / "stack", path, CLOCKS, ["--no-daemon"])
        self.services, self.daemons, self.namespaces = {}, {}, {}
        self._path = path

    def start(self, machines, fenced):
        self.ledger.mkdir()
        self.witness.parent.mkdir()
        source = Path(__file__).with_name("witness.py").read_text()
        self.witness.write_text(f"#!{os.path.realpath(sys.executable)} -IS\n{source}")
        self.witness.chmod(0o755)
        self.callback(shutil.rmtree, self.stack.home / "postgres", ignore_errors=True)
        self.callback(self.stack.down)
        self.stack.up()
        self.ports = {"server": self.stack.port} | {name: free_port() for name in SERVICES}
        for name in SERVICES:
            env = self.stack.server_env | {"AIRSIDE_PORT": str(self.ports[name])}
            self.services[name] = self._run(name, [*AIRSIDE, "serve", name], env)
        for number in range(machines):
            self._add_machine(f"machine-{number}", AIRSIDE if fenced else UNFENCED)
        self.stack.client.post("agents", {"name": "witness", "runtime": "witness", "slots": 1000})
        self.wait_until_whole()

    def _run(self, name, command, env):
        program = Program(command, env, self.stack.home / "logs" / f"second-{name}.log")
        self.callback(program.end)
        return program

    def _add_machine(self, name, airside):
        namespace = self.namespaces[name] = self.enter_context(contextlib.closing(Namespace()))
        proxy = self.enter_context(LinkProxy(self.ports["server"], self.ports["api"], listener=namespace.listener))
        settings = {
            "AIRSIDE_DAEMON_URL": proxy.url,
            "AIRSIDE_DAEMON_TOKEN": self.stack.client.post("machines", {"name": name})["token"],
            "AIRSIDE_DAEMON_SLOTS": SLOTS,
            "AIRSIDE_DAEMON_REQUEST_SECONDS": 1,
            "AIRSIDE_DAEMON_SANDBOX_WRITE": self.ledger,
            "WITNESS_LEDGER": self.ledger,
            "WITNESS_MACHINE": name,
        }
        user = Terminal(self.root / name, self._path, settings)
        user.home.mkdir()
        descriptor = f'extends = "claude"\nexecutable = "{self.witness}"\nvariables = ["WITNESS_*"]'
        (user.home / "runtimes.toml").write_text(f"[witness]\n{descriptor}\nsign_in = []\nsettings = []\n")
        self.daemons[name] = self._run(name, [*namespace.enter, *airside, "daemon", "run"], user.env)

    def wait_until_whole(self):
        def whole():
            for name, program in (self.services | self.daemons).items():
                assert program.process.poll() is None, f"{name} exited by itself"
            with contextlib.suppress(httpx.HTTPError):
                ready = (self.http.get(f"http://127.0.0.1:{port}/readyz").is_success for port in self.ports.values())
                if all(ready) and (machines := self.http.get(f"{self.api('server')}/machines")).is_success:
                    return sum(machine["online"] for machine in machines.json()["items"]) == len(self.daemons)
            return False

        wait_for(whole, timeout=120, what="every service to be ready and every machine online")

    def __enter__(self):
        self.http = self.enter_context(httpx.Client(trust_env=False, timeout=20, auth=self._sign))
        return self

    def _sign(self, request):
        request.headers["Authorization"] = f"Bearer {self.stack.token}"
        return request

    def api(self, replica):
        return f"http://127.0.0.1:{self.ports[replica]}/api/v1/workspaces/main"

    def submit(self, job, kind):
        """Returns once the issue is accepted, by whichever replica is up."""
        issue = {"title": job, "body": f"job {job} {kind}", "to": "witness", "when_online": True}
        issue["priority"] = "urgent" if kind == "held" else "low"

        def accepted():
            for replica in ("server", "api") if time.time_ns() % 2 else ("api", "server"):
                with contextlib.suppress(httpx.HTTPError):
                    url = f"{self.api(replica)}/issues"
                    response = self.http.post(url, json=issue, headers={"Idempotency-Key": job})
                    if response.is_success or (code := response.json()["code"]) == "already_done":
                        return True
                    assert response.is_server_error or code in ("request_in_progress", "rate_limited"), response.text
            return False

        wait_for(accepted, timeout=120)

"""Runs containers' own commands and variables as plain processes, since there may be no container engine.

Three things are translated. Each container gets a loopback address, which stands for 0.0.0.0 and for its name. A
mount becomes a folder. And PostgreSQL's image is replaced by the embedded one, with the same password and arguments.
"""

import asyncio
import contextlib
import itertools
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import httpx
import psutil

from airside_cli.stack import postgres, servers
from airside_client import Client
from tests.support.stack import Terminal, _tail, wait_for

_http = httpx.Client(trust_env=False, timeout=30, headers={"Connection": "close"})


def fetch(url, **options):
    with contextlib.suppress(httpx.TransportError):
        return _http.get(url, **options)


class Container:
    def __init__(self, host, name, address, command, env, mounts):
        self.name, self.address, self._host, self._mounts = name, address, host, mounts
        self.log = host.root / f"{name}-{address}-{len(host.containers)}.log"
        self.env = host.env | {key: self.translate(str(value)) for key, value in env.items()}
        self.command = [self.translate(word) for word in command]

    def translate(self, text):
        text = text.replace("0.0.0.0", self.address)
        text = re.sub(r"(?<![\w-])[a-z][\w-]*(?=:\d{4})", lambda name: self._host.address_of(name[0]), text)
        targets = "|".join(map(re.escape, sorted(self._mounts, key=len, reverse=True))) or "(?!)"
        return re.sub(rf"(?<![\w/])({targets})\b", lambda target: str(self._mounts[target[0]]), text)

    def start(self):
        command, options = self.command, {"env": self.env, "cwd": self._host.root}
        if command[0] == "postgres":
            password = self.env.get("POSTGRES_PASSWORD") or Path(self.env["POSTGRES_PASSWORD_FILE"]).read_text()
            child = asyncio.run(postgres.prepare(servers.programs("postgres"), self._host.root / "pg", 5432, password))
            command, options = [*child.command, f"--listen_addresses={self.address}", *command[1:]], child.options
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )
        return self

    def until(self, condition):
        def met():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        wait_for(met, timeout=150, what=self.name)
        return self

    def is_ready(self):
        if self.command[0] == "postgres":
            check = [servers.programs("postgres") / "pg_isready", "--quiet", "--host", self.address]
            return subprocess.run(check).returncode == 0
        reply = fetch(f"http://{self.address}:7420/readyz")
        return reply is not None and reply.status_code == 200

    def ready(self):
        return self.until(self.is_ready)

    def completed(self):
        assert self.process.wait(150) == 0, self.log.read_text()

    def execute(self, *command):
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=150)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def has_exporter(self):
        """Only the exporter of spans loads protobuf."""
        return "google/_upb" in Path(f"/proc/{self.process.pid}/maps").read_text()

    def kill(self):
        if self.process.poll() is None:
            descendants = psutil.Process(self.process.pid).children(recursive=True)
            if self.command[0] == "postgres":
                self.process.send_signal(signal.SIGQUIT)  # so that it frees its shared memory
                self.process.wait(60)
            self.process.kill()
            for process in descendants:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


class Host(Terminal):
    def __init__(self, root, path):
        servers.install("postgres", "redis")
        (root / "bin").mkdir()
        (root / "bin/nats-server").symlink_to(servers.nats_program())
        (root / "bin/valkey-server").symlink_to(servers.programs("redis") / "valkey-server")
        super().__init__(root, os.pathsep.join([str(root / "bin"), path]))
        self.env = {k: v for k, v in self.env.items() if k != "AIRSIDE_HOME" and not k.lower().endswith("_proxy")}
        self.containers, self._names, self._numbers = [], {}, itertools.count(1)
        self._network = f"127.{random.SystemRandom().randint(1, 254)}.{os.getpid() % 256}"

    def new_address(self):
        return f"{self._network}.{next(self._numbers)}"

    def address_of(self, name):
        if name not in self._names:
            self._names[name] = self.new_address()
        return self._names[name]

    def folder(self, name):
        (folder := self.root / "volumes" / name).mkdir(parents=True, exist_ok=True)
        return folder

    def start(self, name, address, command, env, mounts):
        self.containers.append(Container(self, name, address, command, env, mounts).start())
        return self.containers[-1]

    def owner(self, api, address):
        """Signs in as the manual says: `airside setup` in the api's container."""
        token = re.search(r"token: (\S+)", api.execute("airside", "setup"))[1]
        return Client(f"http://{address}:7420", token, "main")

    def logs(self):
        return "".join(_tail(container.log) for container in self.containers)

    def close(self):
        for container in reversed(self.containers):
            container.kill()
        shutil.rmtree(self.root / "pg", ignore_errors=True)

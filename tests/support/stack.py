"""A real `airside up` in a scratch home, and the means to drive it as a user would."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import asyncpg
import platformdirs
import psutil

from airside_cli.stack.ports import free_port
from airside_client import Client
from airside_daemon.descriptors.catalog import load_catalog

AIRSIDE = [sys.executable, "-P", "-m", "airside_cli"]
# Enough for downloads to work. Nothing else of the developer's environment, least of all a key, reaches a test.
_INHERITED = ("SSL_CERT_FILE", "SSL_CERT_DIR", "AIRSIDE_CONDA_CHANNEL", "TMPDIR", "COVERAGE_PROCESS_START")


def wait_for(condition, timeout=60, what=None):
    """Poll until `condition()` gives something true, and return that."""
    deadline, pause = time.monotonic() + timeout, 0.01
    while not (result := condition()):
        if time.monotonic() > deadline:
            code = getattr(condition, "__code__", None)
            where = f"{code.co_filename}:{code.co_firstlineno}" if code else condition
            raise AssertionError(f"Waited {timeout} s for {what or where}; the last result was {result!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


running = []


@contextlib.contextmanager
def watched(thing, stop):
    """Until it is stopped, its `logs()` are shown with every test that fails."""
    running.append(thing)
    try:
        yield thing
    finally:
        running.remove(thing)
        stop()


def plain_path(folder):
    """A folder of links to the system's tools and to `airside`, without the agent CLIs of this machine."""
    folder.mkdir(parents=True)
    agents = {descriptor.executable for descriptor in load_catalog(folder).descriptors.values()}
    for source in (Path(shutil.which("git")).parent, Path("/usr/bin"), Path("/bin")):
        for tool in source.iterdir():
            if tool.name not in agents and "node_modules" not in os.path.realpath(tool):
                with contextlib.suppress(FileExistsError):
                    (folder / tool.name).symlink_to(tool)
    (folder / "airside").unlink(missing_ok=True)
    (folder / "airside").symlink_to(Path(sys.executable).with_name("airside"))
    return str(folder)


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def create_repo(folder, files=None):
    """A repository on `main` with one commit."""
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main")
    for name, text in (files or {"README.md": "# Sample\n"}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Start")
    return folder


def _tail(path):
    """The last lines of a log, with the middle of each long traceback left out."""
    lines = [line for line in path.read_text(errors="replace").splitlines() if " LOG:  " not in line][-15:]
    lines = [line if len(line) < 1500 else f"{line[:200]} … {line[-1200:]}" for line in lines]
    return f"--- {path}\n" + "\n".join(lines).replace("\\n", "\n") + "\n" if lines else ""


class Terminal:
    """A user with a scratch home folder and an Airside home, who runs `airside`."""

    def __init__(self, root, path, env=None):
        self.root, self.home = root, root / "airside"
        (root / "user").mkdir(parents=True, exist_ok=True)
        self.env = {k: v for k, v in os.environ.items() if k in _INHERITED or k.lower().endswith("_proxy")} | {
            "PATH": path,
            "HOME": str(root / "user"),
            "LANG": "C.UTF-8",
            "COLUMNS": "200",
            "NO_PROXY": "127.0.0.1,localhost",
            "no_proxy": "127.0.0.1,localhost",
            "XDG_CACHE_HOME": str(platformdirs.user_cache_path()),
            "AIRSIDE_HOME": str(self.home),
            **{name: str(value) for name, value in (env or {}).items()},
        }

    def cli(self, *args, cwd=None, env=None, check=True, input="", timeout=150):
        done = subprocess.run(
            [*AIRSIDE, *map(str, args)],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or done.returncode == 0, f"airside {args} gave {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--json", **options).stdout)

    def refusal(self, *args, **options):
        """The one sentence with which a command fails."""
        done = self.cli(*args, check=False, **options)
        assert done.returncode != 0, done.stdout
        assert len(done.stderr.strip().splitlines()) == 1, done.stderr
        return done.stderr.strip()

    def spawn(self, *args, cwd=None, env=None, **options):
        """Start a command and leave it running. The caller ends it."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | options
        command = [*AIRSIDE, *map(str, args)]
        return subprocess.Popen(command, cwd=cwd or self.root, env=self.env | (env or {}), **options)

    def logs(self):
        paths = [self.home / f"logs/{name}.log" for name in ("supervisor", "postgres", "server", "daemon")]
        return "".join(_tail(path) for path in [*paths, self.root / "daemon.log"] if path.exists())


class Stack(Terminal):
    """`client` is the owner in workspace `main`. `server_env` runs `airside serve` against the same servers."""

    def __init__(self, root, path, env=None, args=()):
        super().__init__(root, path, env)
        self.args, self.port = list(args), free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def up(self, *args, **options):
        self.started = self.json("up", "--detach", "--no-browser", "--port", self.port, *self.args, *args, **options)
        self.token = json.loads((self.home / "stack/secrets.json").read_text())["owner_token"]
        self.client = Client(self.url, self.token, "main")
        return self

    @property
    def server_env(self):
        return self.env | self._record()["settings"]

    @property
    def database_url(self):
        return self.server_env["AIRSIDE_DATABASE_URL"]

    def down(self):
        self.cli("down")

    def _record(self):
        return json.loads((self.home / "stack/running.json").read_text())

    def pids(self):
        """Of `supervisor`, `postgres`, `nats`, `redis`, `server` and `daemon`."""
        return {name: pid for name, (pid, _) in self._record()["processes"].items()}

    def kill(self, *names):
        """SIGKILL. The supervisor starts them again, unless it is among them."""
        pids = self.pids()
        for name in names:
            os.kill(pids[name], signal.SIGKILL)

    def sql(self, query, *arguments):
        """Rows straight from PostgreSQL, for invariants that no public interface shows."""

        async def fetch():
            connection = await asyncpg.connect(self.database_url)
            try:
                return await connection.fetch(query, *arguments)
            finally:
                await connection.close()

        with ThreadPoolExecutor(1) as thread:  # Playwright keeps a loop running in the test's own thread
            return thread.submit(asyncio.run, fetch()).result()

    def new_workspace(self):
        return Workspace(self)


class Workspace(Terminal):
    """A fresh workspace of the stack's owner, with no machine. `client` and `cli` act in it."""

    def __init__(self, stack):
        self.stack, self.url, self.token, self.slug = stack, stack.url, stack.token, f"w{uuid.uuid4().hex[:10]}"
        self.root, self.home, self.env = stack.root, stack.home, stack.env | {"AIRSIDE_WORKSPACE": self.slug}
        stack.client.post("/workspaces", {"slug": self.slug, "name": self.slug})
        self.client = Client(self.url, self.token, self.slug)


class Daemon(Terminal):
    """`airside daemon run` as a new machine of the client's workspace, in a home of its own."""

    def __init__(self, root, path, client, args=(), env=None, url=None):
        self.client, self.args = client, args
        self.machine = client.post("machines", {"name": f"machine-{uuid.uuid4().hex[:8]}"})
        self.name = self.machine["name"]
        sign_in = {"AIRSIDE_URL": client.url, "AIRSIDE_TOKEN": client.token, "AIRSIDE_WORKSPACE": client.workspace}
        super().__init__(root, path, env)
        self._daemon_env = self.env | {
            "AIRSIDE_DAEMON_URL": url or client.url,
            "AIRSIDE_DAEMON_TOKEN": self.machine["token"],
        }
        self.env = sign_in | self.env

    def start(self, wait=True):
        seen = self._status()["last_seen_at"]
        log_path = self.root / "daemon.log"
        with log_path.open("ab") as log:
            command = [*AIRSIDE, "daemon", "run", *map(str, self.args)]
            self.process = subprocess.Popen(
                command, cwd=self.root, env=self._daemon_env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

        def online():
            assert self.process.poll() is None, log_path.read_text()
            return (machine := self._status())["online"] and machine["last_seen_at"] != seen

        if wait:
            wait_for(online, timeout=120)
        return self

    def _status(self):
        return self.client.get(f"machines/{self.machine['id']}")

    def stop(self):
        if self.process.poll() is None:
            descendants = psutil.Process(self.process.pid).children(recursive=True)
            self.process.send_signal(signal.SIGHUP)
            self.process.send_signal(signal.SIGCONT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
            self.kill()
            for process in descendants:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def container_servers():
    """The settings for PostgreSQL, NATS and Valkey in Docker, from their official images."""
    from testcontainers.community.postgres import PostgresContainer
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    from airside_chassis.nats_auth import server_config

    key, password = os.urandom(32).hex(), os.urandom(16).hex()
    config = server_config(key, password, listen="0.0.0.0:4222", websocket_listen="0.0.0.0:8080")
    nats = DockerContainer("nats:2.15-alpine").with_env("CONFIG", config).with_exposed_ports(4222, 8080)
    nats.with_command(["sh", "-c", 'echo "$CONFIG" > /tmp/nats.conf && exec nats-server -c /tmp/nats.conf'])
    valkey = DockerContainer("valkey/valkey:9.1").with_exposed_ports(6379)
    with (
        PostgresContainer("postgres:18", driver=None) as postgres,
        nats.waiting_for(LogMessageWaitStrategy("Server is ready")),
        valkey.waiting_for(LogMessageWaitStrategy("Ready to accept connections")),
    ):
        host = nats.get_container_host_ip()
        yield {
            "AIRSIDE_SECRET_KEY": key,
            "AIRSIDE_DATABASE_URL": postgres.get_connection_url(),
            "AIRSIDE_NATS_URL": f"nats://airside:{password}@{host}:{nats.get_exposed_port(4222)}",
            "AIRSIDE_NATS_WEBSOCKET_URL": f"ws://{host}:{nats.get_exposed_port(8080)}",
            "AIRSIDE_REDIS_URL": f"redis://{host}:{valkey.get_exposed_port(6379)}/0",
        }

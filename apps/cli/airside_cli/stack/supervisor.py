"""The process behind `airside up`. It starts the servers, the services and the daemon, and keeps them running.

It reads its `Plan` from standard input, and answers with one line: empty when the server is ready, or why it is not.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
from datetime import UTC, datetime
from urllib.parse import urlsplit

from airside_chassis.home import home
from airside_cli.stack import database, ports, postgres, servers
from airside_cli.stack.children import Child, Children, note, trim_log
from airside_cli.stack.plan import AIRSIDE, MACHINE_ENROLLED, Plan
from airside_cli.stack.state import Running, Secrets
from airside_protocol.problems import Problem

_DAEMON_SETTINGS = ("AIRSIDE_DAEMON_", "AIRSIDE_HOME", "AIRSIDE_LOG_LEVEL", "AIRSIDE_CONDA_CHANNEL")


class Supervisor:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.record = Running(url=ports.local_url(plan.host, plan.port))
        self.children = Children(self.record)
        self.enrolled = asyncio.Event()

    async def run(self) -> None:
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, stopping.set)
        loop.add_signal_handler(MACHINE_ENROLLED, self.enrolled.set)
        if not self.plan.detach:
            loop.add_reader(sys.stdin, stopping.set)  # the pipe closes when `airside up` ends, however it ends
        work, stop = asyncio.create_task(self._work()), asyncio.create_task(stopping.wait())
        await asyncio.wait([work, stop], return_when=asyncio.FIRST_COMPLETED)
        loop.remove_reader(sys.stdin)
        work.cancel()
        await asyncio.wait([work])
        await self.children.stop_all()
        if not work.cancelled() and (error := work.exception()):
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            note(f"stopped: {error!r}")
            _answer(str(error) if isinstance(error, Problem) else f"Airside could not start: {error}.")

    async def _work(self) -> None:
        self.record.add("supervisor", os.getpid())
        await self._start_servers()
        await self._guard_upgrade()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._trim_logs())
            await self._start_services()
            if self.plan.daemon:
                group.create_task(self._run_daemon())
            _answer("")

    async def _start_servers(self) -> None:
        secrets = Secrets.load()
        secret_key = os.environ.get("AIRSIDE_SECRET_KEY") or secrets.secret_key
        async with asyncio.TaskGroup() as group:
            starts = [
                group.create_task(servers.start_postgres(self.children, secrets, postgres.data_folder())),
                group.create_task(servers.start_redis(self.children, secrets)),
                group.create_task(servers.start_nats(self.children, secrets, secret_key)),
            ]
        host, port = self.plan.host, self.plan.port
        self.record.settings = {
            "AIRSIDE_SECRET_KEY": secret_key,
            "AIRSIDE_PUBLIC_URL": os.environ.get("AIRSIDE_PUBLIC_URL") or ports.public_url(host, port),
            "AIRSIDE_HOST": host,
            "AIRSIDE_PORT": str(port),
            **{name: value for name, value in os.environ.items() if name.startswith("AIRSIDE_S3_")},
        }
        for start in starts:
            self.record.settings |= start.result()

    async def _start_services(self) -> None:
        address = urlsplit(self.record.url)
        request = f"GET /readyz HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: close\r\n\r\n".encode()
        ready = servers.answers(str(address.hostname), self.plan.port, request, b"HTTP/1.1 200")
        options = {"env": os.environ | self.record.settings}
        command = [*AIRSIDE, "serve", "all", "backups", "--migrate"]
        await self.children.start(Child("server", command, ready, options=options))

    async def _run_daemon(self) -> None:
        """The daemon starts agents, so it is given none of the server's settings."""
        env = {k: v for k, v in os.environ.items() if not k.startswith("AIRSIDE_") or k.startswith(_DAEMON_SETTINGS)}
        if not self.plan.sandbox:
            env["AIRSIDE_DAEMON_SANDBOX"] = "false"  # unlike the flag, this is not remembered for the next start
        while True:
            if token := Secrets.load().machine_token:
                env |= {"AIRSIDE_DAEMON_URL": self.record.url, "AIRSIDE_DAEMON_TOKEN": token}
                await self.children.start(Child("daemon", [*AIRSIDE, "daemon", "run"], options={"env": env}))
            await self.enrolled.wait()
            self.enrolled.clear()
            await self.children.stop("daemon")

    async def _guard_upgrade(self) -> None:
        url = self.record.settings["AIRSIDE_DATABASE_URL"]
        if not await database.needs_upgrade(url):
            return
        from airside_chassis import settings  # slow to import, and seldom needed
        from airside_cli.backups.schedule import Schedule

        if (schedule := settings.read(Schedule)).backup_before_upgrade:
            try:
                written = await asyncio.to_thread(schedule.take, "before-upgrade", url, datetime.now(UTC))
            except Problem as problem:
                detail = f"Nothing was upgraded, as the backup before it failed. {problem}"
                raise Problem(problem.code, detail) from None
            note(written.warning or f"backed up to {schedule.folder}")

    async def _trim_logs(self) -> None:
        while True:
            for name in self.record.processes:
                trim_log(name)
            await asyncio.sleep(60)


def _answer(line: str) -> None:
    with contextlib.suppress(OSError):  # `airside up` has gone
        os.write(sys.stdout.fileno(), f"{' '.join(line.split())}\n".encode())


if __name__ == "__main__":
    if os.environ.get("AIRSIDE_HOME"):
        os.environ["AIRSIDE_HOME"] = str(home())
    os.chdir(home())
    asyncio.run(Supervisor(Plan(**json.loads(sys.stdin.readline()))).run())

"""Starting the supervisor, for `airside up`."""

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import IO

from airside_chassis.home import home, try_lock
from airside_cli.stack import keys, ports, postgres, servers
from airside_cli.stack.children import end_recorded
from airside_cli.stack.plan import Plan
from airside_cli.stack.state import Running, Secrets, folder, log_path
from airside_protocol.problems import Conflict, Problem


@contextlib.contextmanager
def sole_use() -> Iterator[IO[bytes]]:
    """Hold the home's lock, with nothing left running from a supervisor that was killed."""
    lock = try_lock(folder() / "lock")
    if lock is None:
        record = Running.load()
        doing = f"running at {record.url}" if record.url and "supervisor" in record.alive() else f"at work in {home()}"
        raise Conflict("already_running", f"Airside is already {doing}: stop it with `airside down` first.")
    with lock:
        end_recorded()
        yield lock


def _require_data() -> None:
    """A home whose database has gone must not pass for a new one."""
    if Secrets.load().owner_token and servers.is_embedded("postgres") and not postgres.data_folder().exists():
        raise Problem(
            "no_data",
            f"This home has run before, but {postgres.data_folder()} is missing: set AIRSIDE_DATABASE_URL if you "
            "used it, run `airside restore`, or start afresh in another AIRSIDE_HOME.",
        )


def launch(plan: Plan) -> subprocess.Popen[str]:
    with sole_use() as lock, log_path("supervisor").open("ab") as log:
        ports.require_free(plan.host, plan.port)
        _require_data()
        keys.require_settled()
        servers.install(*filter(servers.is_embedded, servers.PACKAGES))
        supervisor = subprocess.Popen(
            [sys.executable, "-P", "-m", "airside_cli.stack.supervisor"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
    print(json.dumps(asdict(plan)), file=supervisor.stdin, flush=True)
    return supervisor


def wait_until_ready(supervisor: subprocess.Popen[str]) -> None:
    assert supervisor.stdout
    if (answer := supervisor.stdout.readline()) != "\n":
        raise Problem("start_failed", answer.strip() or f"Airside stopped as it started: see {log_path('supervisor')}.")

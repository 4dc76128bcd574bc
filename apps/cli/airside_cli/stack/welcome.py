"""What makes a running server ready to use: the owner's sign-in, this machine, its agents and the repository."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import time
from datetime import datetime
from pathlib import Path

from airside_cli import local_repos, signin
from airside_cli.stack.children import last_words
from airside_cli.stack.plan import AIRSIDE, MACHINE_ENROLLED
from airside_cli.stack.state import Running, Secrets, log_path
from airside_client import Client, Problem

_DAEMON_SECONDS = 180
_DAEMON_STARTS = 4


def sign_in_owner(record: Running) -> Client:
    secrets = Secrets.load()
    former_token = secrets.owner_token
    if not former_token or not _is_accepted(Client(record.url, former_token, secrets.workspace)):
        done = subprocess.run([*AIRSIDE, "setup", "--json"], env=os.environ | record.settings, capture_output=True)
        if done.returncode:
            raise Problem("start_failed", f"Could not create the owner: {done.stderr.decode(errors='replace').strip()}")
        owner = json.loads(done.stdout)
        secrets.owner_token, secrets.workspace = owner["token"], owner["workspace"]
        secrets.save()
    saved = signin.saved()
    workspace = saved["workspace"] if saved.get("token") == secrets.owner_token else secrets.workspace
    signin.save(record.url, secrets.owner_token, workspace)
    return Client(record.url, secrets.owner_token, secrets.workspace)


def _is_accepted(client: Client) -> bool:
    try:
        client.get("machines", limit=1)
    except Problem as problem:
        if problem.status >= 500:
            raise
        return False
    return True


def enrol_machine(client: Client, supervisor: "subprocess.Popen[str]") -> str:
    """This machine's id. It is added if it is new, or was revoked."""
    secrets, machines = Secrets.load(), client.machines.all()
    if all(machine["id"] != secrets.machine_id for machine in machines):
        host, taken = socket.gethostname().split(".")[0][:40] or "local", {m["name"].lower() for m in machines}
        names = itertools.chain([host], (f"{host}-{number}" for number in itertools.count(2)))
        added = client.post("machines", {"name": next(name for name in names if name.lower() not in taken)})
        secrets.machine_id, secrets.machine_token = added["id"], added["token"]
        secrets.save()
        supervisor.send_signal(MACHINE_ENROLLED)
    return secrets.machine_id


def wait_for_daemon(client: Client, machine_id: str, began: datetime) -> list[str]:
    """The kinds of runtime that it found. A machine that was killed still shows as online, hence `began`."""
    deadline = time.monotonic() + _DAEMON_SECONDS
    starts: set[str] = set()
    first_seen = client.machines.get(machine_id)["last_seen_at"]
    while time.monotonic() < deadline and len(starts) <= _DAEMON_STARTS:
        machine = client.machines.get(machine_id)
        seen = machine["last_seen_at"]
        if machine["online"] and seen and (seen != first_seen or datetime.fromisoformat(seen) > began):
            return [runtime["kind"] for runtime in machine["runtimes"]]
        starts.add(str(Running.load().processes.get("daemon")))
        time.sleep(0.03)
    raise Problem("start_failed", f"The daemon did not start: {last_words('daemon')} (see {log_path('daemon')}).")


def create_agents(client: Client, kinds: list[str]) -> None:
    """One for each kind that has never had one: an agent that was renamed or archived does not come back."""
    used = {agent["runtime"] for agent in client.agents.all(archived=True)}
    for kind in sorted(set(kinds) - used - {"scripted"}):
        try:
            client.agents.create({"name": kind, "runtime": kind})
        except Problem as problem:
            if problem.code != "name_taken":
                raise


def add_repository(client: Client, folder: Path) -> str | None:
    """The name of the repository that holds `folder`, if there is one that Airside can take."""
    with contextlib.suppress(Problem, FileNotFoundError):
        return local_repos.add_current(client, local_repos.Clone.require(folder))["name"]
    return None

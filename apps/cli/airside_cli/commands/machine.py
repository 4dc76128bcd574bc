"""Add, share and revoke the machines that run agents."""

import shlex
from typing import Any

from cyclopts import App

from airside_cli import output, signin
from airside_cli.options import Flag, Json
from airside_client.transport import segment

command = App(name="machine", help=__doc__)


@command.command
def add(name: str, /, *, shared: Flag = False, enrolment: Flag = False, json: Json = False) -> None:
    """Add a machine, and print the token for its daemon.

    Args:
        shared: Let every member's work run on it without your approval. An admin has to agree.
        enrolment: Make a token that any number of daemons can use. Each is a machine for as long as it runs.
    """
    client = signin.connect()
    added = client.post("enrolments" if enrolment else "machines", {"name": name, "shared": shared})
    line = f"airside daemon run --url {client.url} --token {added['token']}"
    where = "each machine" if enrolment else name
    waits = f"\n\n{_sharing(added)}" if added.get("sharing_requested") else ""
    output.result(added, json, f"Run this on {where}. The token is not shown again.\n\n  {line}{waits}")


def _sharing(machine: Any) -> str:
    name = machine["name"]
    if machine["sharing_requested"]:
        return f"{name} stays private until an admin agrees with `airside machine share {shlex.quote(name)}`."
    return f"{name} is shared with the workspace." if machine["shared"] else f"{name} is private."


@command.command(name="list")
def list_machines(*, enrolment: Flag = False, json: Json = False) -> None:
    """List the machines.

    Args:
        enrolment: List the enrolment tokens instead.
    """
    client = signin.connect()
    if enrolment:
        output.table(client.each("enrolments"), json, ("name", "owner", "shared"), "No enrolment tokens.")
        return
    columns: output.Columns = (
        "name", "online", "owner",
        ("shared", lambda machine: "offered" if machine["sharing_requested"] else machine["shared"]),
        "sandbox", "labels",
        ("busy", lambda machine: f"{machine['busy']}/{machine['slots']}"),
        ("runtimes", lambda machine: [runtime["kind"] for runtime in machine["runtimes"]]),
    )  # fmt: skip
    output.table(client.machines.each(), json, columns, "No machines yet; run `airside machine add NAME`.")


@command.command
def share(name: str, /, *, json: Json = False) -> None:
    """Let every member's agents and work run on a machine. Its owner offers it, and an admin agrees."""
    machine = signin.connect().machines.edit(name, {"shared": True})
    output.result(machine, json, _sharing(machine))


@command.command
def unshare(name: str, /, *, json: Json = False) -> None:
    """Make a machine private again, or decline the offer to share it."""
    machine = signin.connect().machines.edit(name, {"shared": False})
    output.result(machine, json, _sharing(machine))


@command.command
def revoke(name: str, /, *, enrolment: Flag = False, json: Json = False) -> None:
    """Cut a machine off at once. Its tasks go elsewhere if they can.

    Args:
        enrolment: Revoke an enrolment token instead, with all of its machines.
    """
    client = signin.connect()
    revoked = {"name": name} if enrolment else client.machines.get(name)
    client.delete(f"{'enrolments' if enrolment else 'machines'}/{segment(name)}")
    output.result(revoked, json, f"Revoked {revoked['name']}.")

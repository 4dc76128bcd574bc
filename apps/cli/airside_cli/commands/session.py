"""Read, answer, steer and take over agents' sessions."""

from typing import Any

from cyclopts import App

from airside_cli import output, signin
from airside_cli.options import Json, Limit, Text
from airside_client.transport import segment

command = App(name="session", help=__doc__)

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]", "cancelled": "[-]"}


def _question(session: Any) -> str | None:
    question = session["question"]
    return question and " ".join([question["body"], *(f"[{option}]" for option in question["options"] or [])])


def _plan(session: Any) -> str:
    return "".join(f"\n  {_MARKS[step['status']]} {step['content']}" for step in session["plan"])


def _hosts_path(id: str) -> str:
    return f"sessions/{segment(id)}/hosts"


def _network(network: Any) -> str:
    causes = ["it holds outside text"] * network["outside_text"] + [f"{name} asks for it" for name in network["repos"]]
    if not causes:
        return "open"
    return f"restricted, since {' and '.join(causes)}" + ("" if network["enforced"] else "; no sandbox enforces that")


@command.command(name="list")
def list_sessions(*, issue: str | None = None, limit: Limit = None, json: Json = False) -> None:
    """List sessions, newest first."""
    columns = (output.SHORT_ID, "issue", "agent", "state", "title")
    sessions = signin.connect().sessions.each(issue=issue)
    output.listing(sessions, limit, json, columns, "No sessions yet; delegate an issue to an agent.")


@command.command
def show(id: str, /, *, json: Json = False) -> None:
    """Show a session, with its plan and its open question."""
    client = signin.connect()
    session = client.sessions.get(id)
    network = client.get(_hosts_path(session["id"]))
    fields: output.Columns = (
        "id", "issue", "title", "agent", "state", "branches",
        ("worktree", lambda session: session["worktree"] and "{path} on {machine}".format(**session["worktree"])),
        ("pending prompts", lambda session: session["pending_prompts"] or None),
        ("network", lambda _: _network(network) if network["restricted"] else None),
        ("refused hosts", lambda _: network["refused_hosts"] or None),
        ("question", _question),
        ("plan", _plan),
    )  # fmt: skip
    output.details(session, json, fields)


@command.command
def answer(id: str, text: Text, /, *, json: Json = False) -> None:
    """Answer the agent's question, or steer it. Answer a request for approval with allow or deny."""
    session = signin.connect().sessions.say(id, text)
    output.result(session, json, f"Sent to {session['agent']['name']}.")


@command.command
def hosts(id: str, /, *, json: Json = False) -> None:
    """Show a session's allow-list, and the hosts that it was refused."""
    client = signin.connect()
    network = client.get(_hosts_path(id))
    output.details(network, json, (("network", _network), "allowed_hosts", "refused_hosts"))
    if network["refused_hosts"] and not json:
        output.note(network["objection"] or f"To allow one, run `airside session allow {id} HOST`.")


@command.command
def allow(id: str, host: str, /, *, json: Json = False) -> None:
    """Let a session reach a host, such as docs.example.com or *.example.com, and tell its agent."""
    client = signin.connect()
    network = client.post(_hosts_path(id), {"host": host})
    output.result(network, json, f"The session may now reach {host}.")


@command.command
def disallow(id: str, host: str, /, *, json: Json = False) -> None:
    """Take back a host that was allowed in a session."""
    client = signin.connect()
    output.result(client.delete(f"{_hosts_path(id)}/{segment(host)}"), json, f"Took {host} off the allow-list.")


@command.command
def takeover(id: str, /, *, json: Json = False) -> None:
    """Pause the agent and open its conversation in this terminal. Leaving the CLI hands it back."""
    from airside_cli import takeover

    client = signin.connect()
    session_id = client.sessions.get(id)["id"]
    takeover.takeover(client, session_id)
    output.result(client.sessions.get(session_id), json, "Handed back to the agent.")

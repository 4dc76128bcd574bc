"""Read, answer, steer and take over agents' sessions."""

from typing import Any

from cyclopts import App

from airside_cli import output, signin
from airside_cli.options import Json, Limit, Text

command = App(name="session", help=__doc__)

_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]", "cancelled": "[-]"}


def _question(session: Any) -> str | None:
    question = session["question"]
    return question and " ".join([question["body"], *(f"[{option}]" for option in question["options"] or [])])


def _plan(session: Any) -> str:
    return "".join(f"\n  {_MARKS[step['status']]} {step['content']}" for step in session["plan"])


@command.command(name="list")
def list_sessions(*, issue: str | None = None, limit: Limit = None, json: Json = False) -> None:
    """List sessions, newest first."""
    columns = (output.SHORT_ID, "issue", "agent", "state", "title")
    sessions = signin.connect().sessions.each(issue=issue)
    output.listing(sessions, limit, json, columns, "No sessions yet; delegate an issue to an agent.")


@command.command
def show(id: str, /, *, json: Json = False) -> None:
    """Show a session, with its plan and its open question."""
    fields: output.Columns = (
        "id", "issue", "title", "agent", "state", "branches",
        ("worktree", lambda session: session["worktree"] and "{path} on {machine}".format(**session["worktree"])),
        ("pending prompts", lambda session: session["pending_prompts"] or None),
        ("question", _question),
        ("plan", _plan),
    )  # fmt: skip
    output.details(signin.connect().sessions.get(id), json, fields)


@command.command
def answer(id: str, text: Text, /, *, json: Json = False) -> None:
    """Answer the agent's question, or steer it. Answer a request for approval with allow or deny."""
    session = signin.connect().sessions.say(id, text)
    output.result(session, json, f"Sent to {session['agent']['name']}.")


@command.command
def takeover(id: str, /, *, json: Json = False) -> None:
    """Pause the agent and open its conversation in this terminal. Leaving the CLI hands it back."""
    from airside_cli import takeover

    client = signin.connect()
    session_id = client.sessions.get(id)["id"]
    takeover.takeover(client, session_id)
    output.result(client.sessions.get(session_id), json, "Handed back to the agent.")

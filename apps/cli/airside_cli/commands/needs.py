"""Show everything that waits on you."""

from typing import Any

from airside_cli import output, signin
from airside_cli.options import Json


def _what(need: Any) -> str:
    match need["kind"]:
        case "question":
            return str(need["session"]["question"]["body"])
        case "failure" | "stranded":
            return str(need["task"]["failure"]["message"])
        case "note":
            return str(need["note"]["body"])
        case "machine_offline":
            return f"{need['machine']['name']} is offline, with work on it"
    return str((need["issue"] or need["session"])["title"])


def _next_step(need: Any) -> str:
    match need["kind"]:
        case "question":
            return f"airside session answer {need['session']['id'][:8]} TEXT"
        case "approval":
            return f"airside task approve {need['task']['id'][:8]}"
        case "failure":
            return f"airside task retry {need['task']['id'][:8]}"
        case "review":
            return f"airside issue diff {need['issue']['key']}"
        case "note":
            return "airside note list"
        case "loop":
            return f"airside issue comment {need['issue']['key']} TEXT"
    return "airside daemon run"


def command(*, json: Json = False) -> None:
    """Show the questions, approvals, reviews, failures and offline machines that wait on you, oldest first."""
    columns: output.Columns = (
        "kind", ("issue", lambda need: need["issue"] and need["issue"]["key"]), ("what", _what), ("next", _next_step),
    )  # fmt: skip
    output.table(signin.connect().each("needs-you"), json, columns, "Nothing waits on you.")

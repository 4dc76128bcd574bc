"""Show how an agent's work fared in its repository's checks."""

from airside_cli import output, signin
from airside_cli.issue_commands import _proposals
from airside_cli.issue_commands._proposals import Agent
from airside_cli.options import Json


def command(key: str, /, *, agent: Agent = None, json: Json = False) -> None:
    """Show each round of checks, and the output of those that still fail."""
    client = signin.connect()
    checks = client.all(_proposals.path_of(_proposals.choose(client, key, agent), "checks"))
    columns: output.Columns = (
        "round",
        "repo",
        ("result", lambda check: f"exit {check['exit_code']}" if check["exit_code"] else "passed"),
        ("time", lambda check: f"{check['seconds']:.1f} s"),
        "command",
    )
    empty = "No checks ran on this commit; `airside repo edit NAME --check COMMAND` sets them for later tasks."
    output.table(checks, json, columns, empty)
    for check in checks:
        if check["exit_code"] and check["round"] == checks[-1]["round"] and not json:
            output.say(f"\n$ {check['command']}\n{check['output'].rstrip()}")

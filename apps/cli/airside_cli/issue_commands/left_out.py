"""List what was left out of an agent's branch, or take some of it in."""

from typing import Annotated, Any

from cyclopts import Parameter
from pydantic import ByteSize

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.issue_commands import _proposals
from airside_cli.issue_commands._proposals import Agent
from airside_cli.options import Json

_REASONS = {
    "dependencies": "installed dependencies",
    "cache": "a cache",
    "build": "build output",
    "setup": "made by the setup",
    "check": "made by a check",
    "ignored": "ignored by git",
    "rejected": "rejected by git",
}


def command(
    key: str,
    /,
    *,
    take: Annotated[list[str] | None, Parameter(negative=())] = None,
    repo: str | None = None,
    agent: Agent = None,
    json: Json = False,
) -> None:
    """List the files that were left out of an agent's branch, such as dependencies and ignored files.

    Args:
        take: Commit this left-out file or folder to the branch. May be repeated.
        repo: Which repository, when the agent worked in several.
    """
    client = signin.connect()
    proposal = _proposals.choose(client, key, agent)
    if take:
        taken = client.post(_proposals.path_of(proposal, "take-in"), given(paths=take, repo=repo))
        output.result(taken, json, taken["message"])
        return
    entries = client.all(_proposals.path_of(proposal, "left-out"))
    columns: output.Columns = (
        "repo",
        "path",
        ("why", lambda entry: _REASONS[entry["reason"]]),
        ("size", _size_of),
        ("written by the agent", lambda entry: entry["own_files"][:3] + ["…"] * (len(entry["own_files"]) > 3)),
    )
    shown = [entry for entry in entries if not repo or entry["repo"].lower() == repo.lower()]
    output.table(shown, json, columns, "Nothing was left out.")


def _size_of(entry: Any) -> str:
    files = f"{entry['files']:,} file{'s' * (entry['files'] != 1)}"
    size = ByteSize(entry["bytes"]).human_readable(decimal=True, separator=" ")
    return f"over {files}, {size}" if entry["partly_counted"] else f"{files}, {size}"

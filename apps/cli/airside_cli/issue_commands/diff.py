"""Show an agent's changes, with the results of its checks."""

import sys
from typing import Any

from airside_cli import output, signin
from airside_cli.issue_commands import _proposals
from airside_cli.issue_commands._proposals import Agent
from airside_cli.options import Flag, Json

_FLAGS = {"test": "an existing test", "build": "a build file"}
_COLOURS = {"+": 32, "-": 31, "@": 36, "d": 1}


def command(key: str, /, *, agent: Agent = None, stat: Flag = False, json: Json = False) -> None:
    """Show an agent's changes. The patch goes to standard output, and the summary to standard error.

    Args:
        stat: List the files without their patches.
    """
    client = signin.connect()
    proposal = _proposals.choose(client, key, agent)
    files = client.all(_proposals.path_of(proposal, "diff"), patches=not stat)
    if stat or json:
        columns = ("status", "additions", "deletions", "flag", "path")
        output.table(files, json, columns, "The agent has changed nothing.")
    else:
        for file in files:
            _print(file)
    if json:
        return
    for branch in proposal["branches"]:
        state = _proposals.CHECKS[branch["checks"]] + ", merged" * (not branch["unmerged"])
        output.note(
            f"{branch['repo']}: {branch['name']} at {branch['head'][:10]}, {_proposals.size_of(branch)}, {state}"
        )
    if count := proposal["left_out"]:
        own = f", {proposal['left_out_own']} with files that the agent wrote" * bool(proposal["left_out_own"])
        output.note(f"Left out: {count} path{'s' * (count != 1)}{own}; see `airside issue left-out {key}`.")
    for file in files:
        if file["flag"]:
            output.note(f"Look closely: {file['path']} is {_FLAGS[file['flag']]}.")
        if file["truncated"]:
            output.note(f"The patch of {file['path']} is cut short; the branch has all of it.")


def _print(file: Any) -> None:
    text = output.plain(file["patch"])
    if sys.stdout.isatty():
        lines = ((_COLOURS.get(line[:1], 0), line) for line in text.splitlines())
        text = "".join(f"\x1b[{colour}m{line}\x1b[0m\n" for colour, line in lines)
    print(text, end="", flush=True)

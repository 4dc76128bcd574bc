"""Send line comments back to an agent, or approve its work."""

import re

from airside_cli import output, signin
from airside_cli.arguments import given, text_or_file
from airside_cli.issue_commands import _proposals
from airside_cli.issue_commands._proposals import Agent
from airside_cli.options import Body, File, Flag, Json
from airside_client import Problem


def command(
    key: str,
    text: Body = None,
    /,
    *,
    body_file: File = None,
    line: list[str] | None = None,
    repo: str | None = None,
    approve: Flag = False,
    agent: Agent = None,
    json: Json = False,
) -> None:
    """Send comments back to an agent as one prompt, or approve its work.

    Args:
        line: A comment as `PATH:LINE: TEXT`. A removed line is `PATH:-LINE: TEXT`. May be repeated.
        repo: The repository of those lines, when the agent changed several.
    """
    comments = [_comment(each) | given(repo=repo) for each in line or []]
    client = signin.connect()
    proposal = _proposals.choose(client, key, agent)
    fields = given(body=text_or_file(text, body_file), comments=comments, approves=approve)
    review = client.post(_proposals.path_of(proposal, "reviews"), fields)
    name = _proposals.name_of(proposal)
    output.result(review, json, f"Approved the work of {name}." if approve else f"Sent your review to {name}.")


def _comment(text: str) -> dict[str, object]:
    match = re.fullmatch(r"(.+?):(-?)([0-9]{1,9}):\s*(.+)", text, re.DOTALL)
    if match is None:
        raise Problem("invalid", 'Write --line as "PATH:LINE: TEXT".')
    return {"path": match[1], "side": "old" if match[2] else "new", "line": int(match[3]), "body": match[4]}

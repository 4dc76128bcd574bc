"""Create an issue."""

from pathlib import Path

from airside_cli import output, signin, transfers
from airside_cli.arguments import given
from airside_cli.issue_commands._options import NO_FIELDS, Fields
from airside_cli.options import Flag, Json, Text


def command(
    title: Text,
    /,
    *,
    fields: Fields = NO_FIELDS,
    to: str | None = None,
    when_online: Flag = False,
    attach: list[Path] | None = None,
    json: Json = False,
) -> None:
    """Create an issue.

    Args:
        to: A member to assign it to, or an agent to delegate it to.
        when_online: Wait for the agent if it is offline.
        attach: A file to attach before any agent starts. May be repeated.
    """
    client, request = signin.connect(), fields.request() | given(title=title, to=to, when_online=when_online)
    with transfers.attached(client, attach) as attachments:
        issue = client.issues.create(request | given(attachments=[each["id"] for each in attachments] or None))
    output.result(issue, json, f"Created {issue['key']}: {issue['title']}")

"""Create an issue."""

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.issue_commands._options import NO_FIELDS, Fields
from airside_cli.options import Flag, Json, Text


def command(
    title: Text, /, *, fields: Fields = NO_FIELDS, to: str | None = None, when_online: Flag = False, json: Json = False
) -> None:
    """Create an issue.

    Args:
        to: A member to assign it to, or an agent to delegate it to.
        when_online: Wait for the agent if it is offline.
    """
    issue = signin.connect().issues.create(fields.request() | given(title=title, to=to, when_online=when_online))
    output.result(issue, json, f"Created {issue['key']}: {issue['title']}")

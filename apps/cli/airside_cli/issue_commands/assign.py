"""Assign an issue to a member, or delegate it to an agent."""

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.options import Flag, Json
from airside_client import Problem


def command(
    key: str,
    /,
    *more: str,
    to: str | None = None,
    keep_others: Flag = False,
    when_online: Flag = False,
    undelegate: Flag = False,
    unassign: Flag = False,
    json: Json = False,
) -> None:
    """Assign an issue to a member, or delegate it to an agent.

    Args:
        more: Further keys. If one issue refuses, none is changed.
        keep_others: Leave mentioned agents at work when the delegate changes.
        when_online: Wait for the agent if it is offline.
        undelegate: Take it from the agent, and keep the assignee.
        unassign: Clear both the assignee and the delegate.
    """
    if (to is not None) + undelegate + unassign != 1:
        raise Problem("invalid", "Give one of --to NAME, --undelegate and --unassign.")
    assign = {"to": to} | given(
        keep_others=keep_others, when_online=when_online, role="delegate" if undelegate else None
    )
    issues = signin.connect().post("bulk-edits", {"keys": [key, *more], "assign": assign})["items"]
    sentences = (
        f"{issue['key']} is assigned to {output.word(issue['assignee']) or 'nobody'} "
        f"and delegated to {output.word(issue['delegate']) or 'nobody'}."
        for issue in issues
    )
    output.result(issues if more else issues[0], json, "\n".join(sentences))

"""Delete an issue, with its comments, attachments and sessions."""

from airside_cli import output, signin
from airside_cli.options import Flag, Json
from airside_client import Problem


def command(key: str, /, *, yes: Flag = False, json: Json = False) -> None:
    """Delete an issue, with its comments, attachments and sessions. Its branches stay in your repository.

    Args:
        yes: Confirm it. It cannot be undone.
    """
    client = signin.connect()
    issue = client.issues.get(key)
    if not yes:
        raise Problem("unconfirmed", f"Deleting {issue['key']} ({issue['title']}) cannot be undone; add --yes.")
    client.issues.delete(key)
    output.result(issue, json, f"Deleted {issue['key']}.")

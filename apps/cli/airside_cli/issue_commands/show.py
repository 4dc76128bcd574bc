"""Show an issue."""

from airside_cli import output, signin
from airside_cli.options import Json

_FIELDS = (
    "key", "title", "status", "priority", "assignee", "delegate", "delegated_by", "labels", "project", "due_date",
    "parent", "blocked_by", "repos", "base_branch",
)  # fmt: skip


def command(key: str, /, *, json: Json = False) -> None:
    """Show an issue."""
    issue = signin.connect().issues.get(key)
    output.details(issue, json, _FIELDS)
    if json:
        return
    if total := issue["sub_issues"]["total"]:
        output.say(f"\n{issue['sub_issues']['done']} of {total} sub-issues closed (`list --parent {issue['key']}`).")
    if issue["body"]:
        output.say(f"\n{issue['body']}")

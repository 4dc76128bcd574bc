"""Create, assign, read and change issues."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from airside_cli import output, signin
from airside_cli.arguments import clearable, given, listed, text_or_file
from airside_cli.output import Flag, Json, Text
from airside_client import Problem

command = App(name="issue", help=__doc__)

Body = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
File = Annotated[Path | None, Parameter(allow_leading_hyphen=True)]


@command.command
def create(
    title: Text,
    /,
    *,
    body: Body = None,
    body_file: File = None,
    status: str | None = None,
    priority: str | None = None,
    repo: list[str] | None = None,
    base: str | None = None,
    to: str | None = None,
    when_online: Flag = False,
    json: Json = False,
) -> None:
    """Create an issue.

    Args:
        body_file: Read the description from a file, or from standard input with -.
        priority: urgent, high, medium, low or none.
        repo: A repository to work in. May be repeated.
        base: The branch to start from.
        to: A member to assign it to, or an agent to delegate it to.
        when_online: Wait for the agent if it is offline.
    """
    fields = given(
        title=title, body=text_or_file(body, body_file), status=status, priority=priority and priority.lower(),
        repos=repo, base_branch=base, to=to, when_online=when_online,
    )  # fmt: skip
    issue = signin.connect().issues.create(fields)
    output.result(issue, json, f"Created {issue['key']}: {issue['title']}")


@command.command
def assign(
    key: str,
    /,
    *,
    to: str | None = None,
    keep_others: Flag = False,
    when_online: Flag = False,
    undelegate: Flag = False,
    unassign: Flag = False,
    json: Json = False,
) -> None:
    """Assign an issue to a member, or delegate it to an agent.

    Args:
        keep_others: Leave mentioned agents at work when the delegate changes.
        when_online: Wait for the agent if it is offline.
        undelegate: Take it from the agent, and keep the assignee.
        unassign: Clear both the assignee and the delegate.
    """
    if (to is not None) + undelegate + unassign != 1:
        raise Problem("invalid", "Give one of --to NAME, --undelegate and --unassign.")
    role = given(role="delegate" if undelegate else None)
    issue = signin.connect().issues.assign(key, to=to, keep_others=keep_others, when_online=when_online, **role)
    assignee, delegate = (output.word(actor) or "nobody" for actor in (issue["assignee"], issue["delegate"]))
    output.result(issue, json, f"{issue['key']} is assigned to {assignee} and delegated to {delegate}.")


@command.command(name="list")
def list_issues(*, json: Json = False) -> None:
    """List issues, newest first."""
    columns = ("key", "status", "priority", "assignee", "delegate", "title")
    output.table(signin.connect().issues.each(), json, columns, "No issues yet; run `airside issue create TITLE`.")


@command.command
def show(key: str, /, *, json: Json = False) -> None:
    """Show an issue."""
    issue = signin.connect().issues.get(key)
    output.details(issue, json, ("key", "title", "status", "priority", "assignee", "delegate", "delegated_by", "repos"))
    if issue["body"] and not json:
        output.say(f"\n{issue['body']}")


@command.command
def edit(
    key: str,
    /,
    *,
    title: Body = None,
    body: Body = None,
    body_file: File = None,
    status: str | None = None,
    priority: str | None = None,
    repo: list[str] | None = None,
    base: str | None = None,
    fresh_snapshot: Flag = False,
    json: Json = False,
) -> None:
    """Change an issue. An empty value clears a field.

    Args:
        fresh_snapshot: Have the next task see your working directory as it is by then.
    """
    fields = clearable(base_branch=base) | given(
        title=title, body=text_or_file(body, body_file), status=status, priority=priority and priority.lower(),
        repos=listed(repo), fresh_snapshot=fresh_snapshot,
    )  # fmt: skip
    issue = signin.connect().issues.edit(key, fields)
    output.result(issue, json, f"Changed {issue['key']}.")


@command.command
def comment(
    key: str, text: Body = None, /, *, body_file: File = None, reply_to: str | None = None, json: Json = False
) -> None:
    """Comment on an issue. Its delegate, or any agent that you @mention, hears it.

    Args:
        reply_to: The id of a comment whose thread this joins.
    """
    posted = signin.connect().issues.comment(key, text_or_file(text, body_file) or "", reply_to)
    when = {"on_start": "when it starts", "mid_turn": "as it works", "after_turn": "when its turn ends"}
    heard = [f"{prompt['agent']['name']} will see it {when[prompt['arrives']]}." for prompt in posted["prompts"]]
    output.result(posted, json, " ".join([f"Commented on {posted['issue']}.", *heard, *posted["refusals"]]))


@command.command
def comments(key: str, /, *, json: Json = False) -> None:
    """Show an issue's comments, oldest first."""
    rows = signin.connect().issues.comments(key)
    shown = [
        f"{c['author']['name']} ({c['author']['type']}), {c['created_at'][:16]}, {c['id']}\n{c['body']}" for c in rows
    ]
    output.result(rows, json, "\n\n".join(shown) or "No comments yet.")

"""Create an issue, delegate it, follow the agent live, and print the branch."""

from pathlib import Path

from airside_chassis.home import home_id
from airside_cli import following, local_repos, output, signin, transfers
from airside_cli.arguments import given
from airside_cli.options import Flag, Json, Text
from airside_client import Client, Problem

_TITLE_CHARACTERS = 120


def _default_agent(client: Client) -> str:
    agents = client.agents.all()
    agents = [agent for agent in agents if agent["status"] != "offline"] or agents
    if not agents:
        raise Problem(
            "no_agent",
            "There is no agent yet; install a CLI such as Claude Code and run `airside agent create claude "
            "--runtime claude`, or try `airside demo`.",
        )
    if len(agents) > 1:
        raise Problem("which_agent", f"Choose an agent with --to: {', '.join(agent['name'] for agent in agents)}.")
    return agents[0]["id"]


def command(
    text: Text,
    /,
    *,
    to: str | None = None,
    repo: list[str] | None = None,
    when_online: Flag = False,
    attach: list[Path] | None = None,
    json: Json = False,
) -> int:
    """Create an issue, delegate it, follow the agent live, and print the branch. Exits with 0 if the task completed.

    Args:
        text: What to do. Its first line is the issue's title.
        to: The agent. It may be left out if there is only one.
        repo: A repository to work in. By default, the one that you are in.
        when_online: Wait for the agent if it is offline.
        attach: A file for the agent, such as a screenshot. May be repeated.
    """
    client = signin.connect()
    agent = client.agents.get(to)["id"] if to else _default_agent(client)
    here = None
    if repo is None and (clone := local_repos.Clone.holding(Path.cwd())):
        current = local_repos.add_current(client, clone)
        repo, here = [current["id"]], home_id()
        if not json and (clone.within or current["folder"]):
            place = f"the folder {current['folder']}" if current["folder"] else "the root"
            output.note(f"The agent works in {place} of {clone.root}, as the repository {current['name']}.")
    first_line = text.strip().partition("\n")[0].strip()
    title = first_line if len(first_line) <= _TITLE_CHARACTERS else first_line[: _TITLE_CHARACTERS - 1] + "…"
    body = "" if title == text.strip() else text
    request = given(title=title, body=body, repos=repo, to=agent, when_online=when_online, home_id=here)
    with transfers.attached(client, attach) as attachments:
        issue = client.issues.create(request | given(attachments=[each["id"] for each in attachments] or None))
    if not json:
        output.note(f"{issue['key']}: {client.url}/{client.workspace}/issues/{issue['key']}")
    task = client.tasks.all(issue=issue["key"])[0]
    try:
        task = following.show_to_the_end(client, task, quiet=json)
    except KeyboardInterrupt:
        output.note(f"\nThe agent works on; stop it with `airside task stop {task['id'][:8]}`.")
        raise
    changed = [branch for branch in client.sessions.get(task["session_id"])["branches"] if branch["unmerged"]]
    lines = [f"Branch in {branch['repo']}: {branch['name']}" for branch in changed]
    output.result(task, json, "\n".join(["", *lines] if changed else ["", "No files were changed."]))
    return following.exit_status(task)

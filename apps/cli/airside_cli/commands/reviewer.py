"""Show or choose the agent that reviews work in a repository."""

from airside_cli import output, signin
from airside_cli.options import Json


def command(repo: str, agent: str | None = None, /, *, json: Json = False) -> None:
    """Show or choose the agent that reads each finished branch of a repository before a person does.

    Args:
        agent: An empty value leaves the repository with no reviewer.
    """
    client = signin.connect()
    path = f"{client.repos.path(repo)}/reviewer"
    chosen = client.get(path) if agent is None else client.put(path, {"agent": agent or None})
    output.result(chosen, json, f"{chosen['repo']} is reviewed by {output.word(chosen['agent']) or 'no agent'}.")

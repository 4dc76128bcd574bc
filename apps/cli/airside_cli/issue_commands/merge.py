"""Merge an agent's work into its target branch, which completes the issue."""

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.issue_commands import _proposals
from airside_cli.issue_commands._proposals import Agent
from airside_cli.options import Body, Flag, Json
from airside_client import Problem


def command(
    key: str,
    /,
    *,
    squash: Flag = False,
    message: Body = None,
    into: str | None = None,
    head: str | None = None,
    repo: str | None = None,
    despite_checks: Flag = False,
    agent: Agent = None,
    json: Json = False,
) -> None:
    """Merge an agent's work, which completes the issue. A conflict goes back to the agent.

    Args:
        squash: Land it as one commit.
        message: The message of the squashed commit, or of the merge commit.
        into: By default, the branch that the work started from.
        head: The commit that `issue diff` showed. If the branch has moved since, nothing is merged.
        repo: Which repository, when the agent changed several.
        despite_checks: Merge although the checks failed or did not run.
    """
    client = signin.connect()
    proposal = _proposals.choose(client, key, agent)
    branches = [each for each in proposal["branches"] if not repo or each["repo"].lower() == repo.lower()]
    branches = [each for each in branches if each["unmerged"]] or branches[:1]
    if not branches:
        raise Problem("no_changes", f"{_proposals.name_of(proposal)} has changed nothing in {repo or key}.")
    if len(branches) > 1:
        raise Problem("invalid", f"Merge each repository with --repo: {', '.join(b['repo'] for b in branches)}.")
    fields = given(squash=squash, message=message, into=into, despite_checks=despite_checks)
    fields |= {"repo": branches[0]["repo"], "head": head or branches[0]["head"]}
    merged = client.post(_proposals.path_of(proposal, "merge"), fields)
    output.result(merged, json, merged["message"])

"""Give an issue to several agents at once, or show their work side by side."""

from airside_cli import signin
from airside_cli.issue_commands import _proposals
from airside_cli.options import Flag, Json


def command(key: str, /, *agents: str, when_online: Flag = False, json: Json = False) -> None:
    """Give an issue to several agents at once. With no agents, show their work side by side.

    Args:
        agents: The delegate, if there is one, takes part too.
        when_online: Wait for those that are offline.
    """
    client = signin.connect()
    if agents:
        client.post(f"{client.issues.path(key)}/compare", {"agents": agents, "when_online": when_online})
    _proposals.table(_proposals.load(client, key), json)

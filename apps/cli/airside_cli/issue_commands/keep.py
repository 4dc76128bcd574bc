"""End a comparison by keeping one agent's work."""

from airside_cli import output, signin
from airside_cli.issue_commands import _proposals
from airside_cli.options import Json


def command(key: str, agent: str, /, *, json: Json = False) -> None:
    """Keep one agent's work. It becomes the delegate; the others stop, and their branches stay."""
    client = signin.connect()
    proposal = _proposals.choose(client, key, agent)
    proposals = client.post(_proposals.path_of(proposal, "keep"))["items"]
    output.result(proposals, json, f"Kept the work of {_proposals.name_of(proposal)}; `airside issue merge` lands it.")

"""Print the workspace's repositories, agents, skills, squads, autopilots, labels and budgets as YAML."""

import sys

from airside_cli import output, signin
from airside_cli.options import Json


def command(*, json: Json = False) -> None:
    """Print the workspace's repositories, agents, skills, squads, autopilots, labels and budgets as YAML.

    It holds no secrets. `airside issue export` gives the issues and comments.
    """
    from airside_cli.config import changes, document

    exported = changes.export(signin.connect())
    if json:
        output.as_json(exported)
    else:
        text = document.write(exported)
        print(output.plain(text) if sys.stdout.isatty() else text, end="")

"""Make the workspace match a YAML file from `airside export`."""

import os
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from airside_cli import output, signin
from airside_cli.options import Flag, Json


def _lines(change: Any) -> list[str]:
    heading = f"{change['action']} {change['section'].removesuffix('s')} {change['name']}"
    if change["action"] == "create":
        return [heading]
    return [heading, *(f"  {name}: {v['from']!r:.200} → {v['to']!r:.200}" for name, v in change["fields"].items())]


def command(
    file: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    dry_run: Flag = False,
    yes: Flag = False,
    json: Json = False,
) -> int:
    """Show what the file would change, then change it. What the file leaves out is left as it is.

    Args:
        dry_run: Only show the changes.
        yes: Do not ask first. Only a terminal is asked.
    """
    from airside_cli.config import changes, document

    client = signin.connect()
    planned = changes.plan(client, document.read(file))
    preview = [change.resource() for change in planned]
    if not json:
        output.say("\n".join(line for change in preview for line in _lines(change)) or "Nothing to change.")
    if planned and not dry_run:
        if (
            os.isatty(0)
            and str(file) != "-"
            and not (yes or json)
            and input("Apply? [y/N] ").strip().lower() not in ("y", "yes")
        ):
            return 1
        changes.apply(client, planned)
    if json:
        output.as_json(preview)
    return 0

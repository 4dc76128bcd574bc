"""Show the audit log, newest first."""

import itertools
from typing import Annotated

from cyclopts import Parameter, validators

from airside_cli import output, signin
from airside_cli.output import Json

Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]


def command(
    *, type: str | None = None, actor: str | None = None, limit: Count | None = None, json: Json = False
) -> None:
    """Show who signed in, and who changed members, tokens, apps, agents and machines, newest first.

    Args:
        type: A type, or its start, such as `token` or `sign_in.failed`.
        limit: The most entries to show. By default 100, or all with --json.
    """
    entries = signin.connect().each("audit", type=type, actor=actor)
    columns: dict[str, output.Column] = {"at (utc)": lambda entry: entry["at"][:19].replace("T", " ")}
    columns |= {name: name for name in ("actor", "type", "subject")}
    columns["details"] = lambda entry: {key: value for key, value in entry["data"].items() if key != "name"}
    output.table(itertools.islice(entries, limit or (None if json else 100)), json, columns, "Nothing matches.")

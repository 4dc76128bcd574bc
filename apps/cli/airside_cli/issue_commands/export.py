"""Export issues or their comments as CSV or JSON Lines."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from airside_cli import output, signin
from airside_cli.issue_commands._options import NO_FILTERS, Filters
from airside_cli.options import Flag, Json
from airside_cli.transfers import download


def command(
    file: Annotated[Path, Parameter(allow_leading_hyphen=True)] = Path("-"),
    /,
    *,
    comments: Flag = False,
    format: Literal["csv", "jsonl"] | None = None,
    filters: Filters = NO_FILTERS,
    json: Json = False,
) -> None:
    """Export issues, oldest first.

    Args:
        file: A new file, or - for standard output.
        comments: Export the comments of those issues instead.
        format: By default, CSV if the file's name ends in .csv, and otherwise JSON Lines.
    """
    kind, format = "comments" if comments else "issues", format or ("csv" if file.suffix.lower() == ".csv" else "jsonl")
    download(signin.connect(), f"exports/{kind}", file, format=format, **filters.query())
    if str(file) != "-":
        output.result({"file": str(file), "format": format}, json, f"Exported the {kind} to {file}.")

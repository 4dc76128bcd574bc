"""List issues, newest first."""

from itertools import islice
from typing import Annotated
from urllib.parse import parse_qs

from cyclopts import Parameter, validators

from airside_cli import output, signin
from airside_cli.issue_commands._options import NO_FILTERS, Filters
from airside_cli.output import Json
from airside_client.transport import segment


def command(
    *,
    filters: Filters = NO_FILTERS,
    view: str | None = None,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    json: Json = False,
) -> None:
    """List issues, newest first.

    A filter may be repeated, and then matches any of its values.

    Args:
        view: Start from the filters and order of a saved view.
        limit: Show at most this many.
    """
    client = signin.connect()
    query = (parse_qs(client.get(f"views/{segment(view)}")["query"]) if view else {}) | filters.query()
    columns = ("key", "status", "priority", "assignee", "delegate", "labels", "title")
    empty = "No issue matches." if query else "No issues yet; run `airside issue create TITLE`."
    output.table(islice(client.issues.each(**query), limit), json, columns, empty)

"""List issues, newest first."""

from urllib.parse import parse_qs

from airside_cli import output, signin
from airside_cli.issue_commands._options import NO_FILTERS, Filters
from airside_cli.options import Json, Limit
from airside_client.transport import segment


def command(*, filters: Filters = NO_FILTERS, view: str | None = None, limit: Limit = None, json: Json = False) -> None:
    """List issues, newest first.

    A filter may be repeated, and then matches any of its values.

    Args:
        view: Start from the filters and order of a saved view.
    """
    client = signin.connect()
    query = (parse_qs(client.get(f"views/{segment(view)}")["query"]) if view else {}) | filters.query()
    columns = ("key", "status", "priority", "assignee", "delegate", "labels", "title")
    empty = "No issue matches." if query else "No issues yet; run `airside issue create TITLE`."
    output.listing(client.issues.each(**query), limit, json, columns, empty)

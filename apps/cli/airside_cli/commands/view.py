"""Save filters under a name, for `airside issue list --view` and the web app."""

from urllib.parse import urlencode

from cyclopts import App

from airside_cli.arguments import given
from airside_cli.issue_commands._options import NO_FILTERS, Filters
from airside_cli.named import Named
from airside_cli.options import Flag, Json

command = App(name="view", help=__doc__)
views = Named("views", "view")
views.add_list_and_delete(command, ("name", "owner", "shared", "query"), "Its issues stay.")


def _query(filters: Filters) -> str:
    return urlencode(filters.query(), doseq=True)


@command.command
def create(name: str, /, *, filters: Filters = NO_FILTERS, shared: Flag = False, json: Json = False) -> None:
    """Save a view.

    Args:
        shared: Show it to the whole workspace.
    """
    views.create({"name": name, "query": _query(filters), "shared": shared}, json)


@command.command
def edit(
    view: str,
    /,
    *,
    name: str | None = None,
    filters: Filters = NO_FILTERS,
    shared: bool | None = None,
    json: Json = False,
) -> None:
    """Change a view. Filters that are given replace all that it had."""
    views.edit(view, given(name=name, shared=shared, query=_query(filters) or None), json)

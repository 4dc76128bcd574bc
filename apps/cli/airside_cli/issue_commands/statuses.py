"""List and change the statuses that issues can have."""

from cyclopts import App

from airside_cli.named import Named
from airside_cli.options import Json

command = App(name="statuses", help=__doc__)
statuses = Named("statuses", "status")
statuses.add_list_and_delete(command, ("name", "category"), "Its issues take the status that it behaved as.")


@command.command
def create(name: str, /, *, category: str, json: Json = False) -> None:
    """Add a status of your own.

    Args:
        category: What it behaves as: backlog, todo, in_progress, in_review, blocked, done or cancelled.
    """
    statuses.create({"name": name, "category": category}, json)


@command.command
def rename(status: str, name: str, /, *, json: Json = False) -> None:
    """Rename a status of your own."""
    statuses.edit(status, {"name": name}, json)

"""Create, list and change labels."""

from cyclopts import App

from airside_cli.arguments import given
from airside_cli.named import Named
from airside_cli.options import Json

command = App(name="label", help=__doc__)
labels = Named("labels", "label")
labels.add_list_and_delete(command, ("name", "color"), "It is taken off its issues.")


@command.command
def create(name: str, /, *, color: str | None = None, json: Json = False) -> None:
    """Create a label.

    Args:
        color: Six hexadecimal digits after a #.
    """
    labels.create(given(name=name, color=color), json)


@command.command
def edit(label: str, /, *, name: str | None = None, color: str | None = None, json: Json = False) -> None:
    """Change a label's name or color."""
    labels.edit(label, given(name=name, color=color), json)

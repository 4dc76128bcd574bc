"""Create, list and change squads: a leader agent with members."""

from dataclasses import dataclass
from typing import Any

from cyclopts import App, Parameter

from airside_cli import output
from airside_cli.arguments import given, listed, text_or_file
from airside_cli.named import Named
from airside_cli.options import Body, File, Json

command = App(name="squad", help=__doc__)
squads = Named("squads", "squad")
squads.add_list_and_delete(command, ("name", "leader", "members"), "Its leader keeps the issues that it has.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    """What a squad is created with, or changed to.

    Args:
        member: An agent or a member to whom the leader may give work. May be repeated.
        instructions: For the leader: who is good at what, and how to split work.
    """

    member: list[str] | None = None
    instructions: Body = None
    instructions_file: File = None

    def request(self) -> Any:
        return given(members=listed(self.member), instructions=text_or_file(self.instructions, self.instructions_file))


NO_FIELDS = Fields()


@command.command
def create(name: str, /, *, leader: str, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Create a squad. Give it work with `--to NAME`."""
    squads.create(fields.request() | {"name": name, "leader": leader}, json)


@command.command
def edit(
    squad: str, /, *, name: str | None = None, leader: str | None = None, fields: Fields = NO_FIELDS, json: Json = False
) -> None:
    """Change a squad. `--member` replaces all of its members."""
    squads.edit(squad, fields.request() | given(name=name, leader=leader), json)


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a squad."""
    output.details(squads.get(name), json, ("name", "leader", "members", "owner", "instructions"))

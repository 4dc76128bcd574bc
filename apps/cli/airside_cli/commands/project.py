"""Create, list and change projects."""

from dataclasses import dataclass
from typing import Any

from cyclopts import App, Parameter

from airside_cli import output
from airside_cli.arguments import clearable, given, listed, text_or_file
from airside_cli.named import Named
from airside_cli.options import Body, File, Json

command = App(name="project", help=__doc__)
projects = Named("projects", "project")
projects.add_list_and_delete(command, ("name", "lead", "repos"), "Its issues stay, in no project.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    """What a project is created with, or changed to.

    Args:
        lead: The member who answers for it.
        notes: Given to every agent that works on one of its issues.
        repo: A repository for its issues that name none. May be repeated.
    """

    lead: str | None = None
    notes: Body = None
    notes_file: File = None
    repo: list[str] | None = None

    def request(self) -> Any:
        notes = text_or_file(self.notes, self.notes_file)
        return clearable(lead=self.lead) | given(notes=notes, repos=listed(self.repo))


NO_FIELDS = Fields()


@command.command
def create(name: str, /, *, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Create a project."""
    projects.create(fields.request() | {"name": name}, json)


@command.command
def edit(project: str, /, *, name: str | None = None, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Change a project. An empty value clears a field."""
    projects.edit(project, fields.request() | given(name=name), json)


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a project. `airside issue list --project NAME` lists its issues."""
    output.details(projects.get(name), json, ("name", "lead", "repos", "notes"))

"""The options that several subcommands share."""

from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from airside_cli.arguments import clearable, given, listed, text_or_file
from airside_cli.options import Body, File


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    """What an issue is created with, or changed to.

    Args:
        body_file: Read the description from a file, or from standard input with -.
        priority: urgent, high, medium, low or none.
        label: May be repeated.
        parent: The key of the issue that this is a sub-issue of.
        blocked_by: The key of an issue that must be closed first. May be repeated.
        due: A date, as YYYY-MM-DD.
        repo: A repository to work in. May be repeated.
        base: The branch to start from.
    """

    body: Body = None
    body_file: File = None
    status: str | None = None
    priority: str | None = None
    label: list[str] | None = None
    project: str | None = None
    parent: str | None = None
    blocked_by: list[str] | None = None
    due: str | None = None
    repo: list[str] | None = None
    base: str | None = None

    def request(self) -> Any:
        return clearable(project=self.project, parent=self.parent, due_date=self.due, base_branch=self.base) | given(
            body=text_or_file(self.body, self.body_file), status=self.status, priority=self.priority,
            labels=listed(self.label), blocked_by=listed(self.blocked_by), repos=listed(self.repo),
        )  # fmt: skip


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Filters:
    """Each may be repeated, and then matches any of its values.

    Args:
        category: A built-in status, together with the custom ones that behave as it.
        assignee: A member, me or none.
        delegate: An agent, or none.
        label: A label, or none.
        project: A project, or none.
        parent: The key of an issue whose sub-issues to list, or none.
        order: created, manual, priority, updated or due.
    """

    status: list[str] | None = None
    category: list[str] | None = None
    priority: list[str] | None = None
    assignee: list[str] | None = None
    delegate: list[str] | None = None
    label: list[str] | None = None
    project: list[str] | None = None
    parent: list[str] | None = None
    order: str | None = None

    def query(self) -> Any:
        return given(**vars(self))


NO_FIELDS, NO_FILTERS = Fields(), Filters()

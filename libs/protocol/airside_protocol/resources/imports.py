"""An import of issues from a file."""

from typing import Literal

from typing_extensions import TypedDict

from airside_protocol.states import Priority, StatusCategory


class ImportedStatus(TypedDict):
    given: str
    name: str
    category: StatusCategory
    is_new: bool


class ImportedRow(TypedDict):
    row: int
    title: str
    status: str
    priority: Priority
    labels: list[str]
    assignee: str | None
    due_date: str | None


class Import(TypedDict):
    """Of the file's `rows`, `new` were not imported before. `done` counts up to `new`, and `created` is the result."""

    id: str
    state: Literal["previewed", "running", "completed", "failed"]
    rows: int
    new: int
    done: int
    created: int
    failure: str | None
    statuses: list[ImportedStatus]
    new_labels: list[str]
    new_projects: list[str]
    warnings: list[str]
    sample: list[ImportedRow]

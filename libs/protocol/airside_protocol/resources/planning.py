"""What issues are sorted by: statuses, labels, projects and saved views."""

from typing import Annotated, NotRequired

from annotated_types import MaxLen
from pydantic import BeforeValidator, StringConstraints
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Markdown, Name, Reference, Time
from airside_protocol.states import StatusCategory


def fold(word: object) -> object:
    """Makes "In Progress", "in-progress" and "in_progress" the same."""
    return "_".join(word.lower().replace("-", " ").split()) if isinstance(word, str) else word


ANY_CASE = BeforeValidator(fold)

Color = Annotated[str, StringConstraints(pattern="^#[0-9a-fA-F]{6}$", to_lower=True)]


class Status(TypedDict):
    name: str
    category: StatusCategory
    built_in: bool


class StatusPatch(Input):
    name: Name


class StatusCreate(StatusPatch):
    category: Annotated[StatusCategory, ANY_CASE]


class Label(TypedDict):
    id: str
    name: str
    color: str


class LabelCreate(Input):
    name: Name
    color: NotRequired[Color]


class LabelPatch(Input, total=False):
    name: Name
    color: Color


class ProjectName(TypedDict):
    id: str
    name: str


class Project(ProjectName):
    notes: str
    lead: Actor | None
    repos: list[str]
    created_at: Time


class ProjectFields(Input, total=False):
    notes: Markdown
    lead: Reference | None
    repos: Annotated[list[Reference], MaxLen(20)]


class ProjectCreate(ProjectFields):
    name: Name


class ProjectPatch(ProjectFields, total=False):
    name: Name


class View(TypedDict):
    id: str
    name: str
    owner: Actor
    shared: bool
    query: str
    """A URL's query string: the filters and order of the list of issues, and how the web app lays them out."""


class ViewCreate(Input):
    name: Name
    query: Line
    shared: NotRequired[bool]


class ViewPatch(Input, total=False):
    name: Name
    query: Line
    shared: bool

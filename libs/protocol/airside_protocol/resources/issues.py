"""Issues, and who works on them."""

from datetime import date
from typing import Annotated, Any, Literal, NotRequired

from annotated_types import Interval, Len, MaxLen
from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Markdown, Name, Reference, Time, Title
from airside_protocol.resources.planning import ANY_CASE, Label, ProjectName
from airside_protocol.states import Priority, StatusCategory

Day = Annotated[
    str, AfterValidator(lambda day: date.fromisoformat(day).isoformat()), Field(json_schema_extra={"format": "date"})
]
References = Annotated[list[Reference], MaxLen(100)]

Order = Literal["created", "manual", "priority", "updated", "due"]
Facet = Literal["status", "priority", "assignee", "delegate", "project", "label"]


class SubIssues(TypedDict):
    done: int
    total: int


class Issue(TypedDict):
    id: str
    key: str
    title: str
    body: str
    status: str
    category: StatusCategory
    priority: Priority
    assignee: Actor | None
    delegate: Actor | None
    delegated_by: Actor | None
    creator: Actor
    labels: list[Label]
    project: ProjectName | None
    parent: str | None
    sub_issues: SubIssues
    blocked_by: list[str]
    due_date: str | None
    position: float
    """Its place in the manual order, lowest first."""
    repos: list[str]
    base_branch: str | None
    created_at: Time
    updated_at: Time


class IssueFields(Input, total=False):
    body: Markdown
    status: Name
    priority: Annotated[Priority, ANY_CASE]
    labels: References
    project: Reference | None
    parent: Reference | None
    blocked_by: References
    due_date: Day | None
    position: Annotated[float, Interval(ge=-1e15, le=1e15)]
    repos: Annotated[list[Reference], MaxLen(20)]
    base_branch: Title | None


class IssueCreate(IssueFields):
    title: Title
    to: NotRequired[Reference | None]
    when_online: NotRequired[bool]
    home_id: NotRequired[Name]
    """As `airside run` sends it: of a repository's several clones, agents work in the one there if they may."""
    attachments: NotRequired[References]
    """The ids of files that you uploaded with no issue. They are the issue's before its agent starts."""


class IssuePatch(IssueFields, total=False):
    title: Title
    add_labels: References
    remove_labels: References
    before: Reference
    """Move it ahead of this issue in the manual order."""
    fresh_snapshot: bool
    """Have the next task see the member's working directory as it is by then."""


class Assignment(Input):
    """`to` names a member (the assignee) or an agent (the delegate). Null clears both, or only `role`."""

    to: Reference | None
    role: NotRequired[Literal["delegate"]]
    keep_others: NotRequired[bool]
    when_online: NotRequired[bool]


class BulkEdit(Input):
    """If one of the issues refuses, none is changed."""

    keys: Annotated[list[Reference], Len(1, 200)]
    change: NotRequired[IssuePatch]
    assign: NotRequired[Assignment]


class IssueFilter(TypedDict, total=False):
    """An issue matches if it has one of the values of each field. `none` stands for no value."""

    status: References
    category: Annotated[list[Annotated[StatusCategory, ANY_CASE]], MaxLen(100)]
    priority: Annotated[list[Annotated[Priority, ANY_CASE]], MaxLen(100)]
    assignee: References
    delegate: References
    label: References
    project: References
    parent: References


Happening = TypedDict(
    "Happening",
    {
        "id": str, "at": Time, "actor": Actor, "type": str, "subject_id": str | None,
        "field": str | None, "from": Any, "to": Any, "data": dict[str, Any],
    },
)  # fmt: skip
"""A line of an issue's timeline: an event, or for `issue.updated` one field that it changed."""


class SearchResult(TypedDict):
    issue: Issue
    comment_id: str | None
    snippet: str
    """Plain text around the match."""


class Attachment(TypedDict):
    id: str
    issue: str | None
    name: str
    size: int
    content_type: str
    url: str
    uploader: Actor
    created_at: Time

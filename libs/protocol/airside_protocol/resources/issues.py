"""Issues, and who works on them."""

from typing import Annotated, Literal, NotRequired

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Markdown, Name, Reference, Time, Title
from airside_protocol.states import Priority, StatusCategory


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
    repos: list[str]
    base_branch: str | None
    created_at: Time
    updated_at: Time


class IssueFields(Input, total=False):
    body: Markdown
    status: Name
    priority: Priority
    repos: Annotated[list[Reference], MaxLen(20)]
    base_branch: Title | None


class IssueCreate(IssueFields):
    title: Title
    to: NotRequired[Reference | None]
    when_online: NotRequired[bool]


class IssuePatch(IssueFields, total=False):
    title: Title
    fresh_snapshot: bool
    """Have the next task see the member's working directory as it is by then."""


class Assignment(Input):
    """`to` names a member (the assignee) or an agent (the delegate). Null clears both, or only `role`."""

    to: Reference | None
    role: NotRequired[Literal["delegate"]]
    keep_others: NotRequired[bool]
    when_online: NotRequired[bool]

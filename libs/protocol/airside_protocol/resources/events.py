"""The live feed's events."""

from typing import Any

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Time
from airside_protocol.resources.comments import Comment
from airside_protocol.resources.issues import Issue
from airside_protocol.resources.sessions import Activity, Session
from airside_protocol.resources.tasks import Task


class Event(TypedDict):
    """`data` says what changed. The resource that matches the type comes as it stands when the event is sent."""

    cursor: str
    type: str
    at: Time
    actor: Actor
    issue_key: str | None
    subject_id: str | None
    data: dict[str, Any]
    issue: Issue | None
    comment: Comment | None
    task: Task | None
    session: Session | None
    activities: list[Activity] | None


class Presence(TypedDict):
    """The members who have a live feed open."""

    online: list[Actor]

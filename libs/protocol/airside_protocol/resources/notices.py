"""Inboxes, subscriptions, and what reaches a member outside Airside."""

from typing import Annotated, Literal

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Reference, Time

NoticeType = Literal[
    "assigned", "mentioned", "comment", "status", "question", "approval", "needs_person",
    "task_completed", "task_parked", "task_failed", "task_cancelled", "task_stranded", "notice",
]  # fmt: skip
NoticeTypes = Annotated[list[NoticeType], MaxLen(50)]


class Notice(TypedDict):
    """`title` is the issue's or the chat's, `summary` says what happened, and `path` is its page in the web app."""

    id: str
    type: NoticeType
    actor: Actor
    issue: str | None
    session_id: str | None
    task_id: str | None
    comment_id: str | None
    title: str
    summary: str
    body: str
    path: str
    read: bool
    archived: bool
    created_at: Time


class NoticePatch(Input, total=False):
    read: bool
    archived: bool


class InboxChange(Input, total=False):
    """Give `up_to`, the newest id that was shown, to spare notices that have come since."""

    up_to: Reference
    issue: Reference


class InboxCount(TypedDict):
    """Counting stops at 1,000."""

    unread: int


class Subscription(TypedDict):
    subscribed: bool
    subscribers: list[Actor]


class Notifications(TypedDict):
    """The types of notice that each channel carries. `email_address` is null if the server cannot mail the member."""

    email: list[NoticeType]
    push: list[NoticeType]
    apprise: list[NoticeType]
    email_address: str | None
    apprise_service: str | None
    browsers: int


class NotificationsPatch(Input, total=False):
    email: NoticeTypes
    push: NoticeTypes
    apprise: NoticeTypes
    apprise_url: Line | None


class PushKey(TypedDict):
    public_key: str


class PushKeys(Input):
    p256dh: Line
    auth: Line


class PushSubscription(TypedDict):
    """A browser's `PushSubscription.toJSON()`."""

    endpoint: Line
    keys: PushKeys

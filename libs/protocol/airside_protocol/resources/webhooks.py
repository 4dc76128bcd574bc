"""Outgoing webhooks, and the log of what was sent by any channel."""

from typing import Annotated, Literal, NotRequired

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Input, Line, Name, Time

EventTypes = Annotated[list[Name], MaxLen(100)]


class Webhook(TypedDict):
    """`events` holds types such as `task.failed` and `issue.*`. Empty means all but an agent's running output."""

    id: str
    name: str
    url: str
    events: list[str]
    enabled: bool
    created_at: Time


class WebhookWithSecret(Webhook):
    secret: str


class WebhookCreate(Input):
    name: Name
    url: Line
    events: NotRequired[EventTypes]
    enabled: NotRequired[bool]


class WebhookPatch(Input, total=False):
    name: Name
    url: Line
    events: EventTypes
    enabled: bool


class DeliveryAttempt(TypedDict):
    at: Time
    status: int | None
    error: str | None
    milliseconds: int


class Delivery(TypedDict):
    id: str
    channel: Literal["webhook", "email", "push", "apprise"]
    event: str
    state: Literal["pending", "delivered", "failed"]
    attempts: list[DeliveryAttempt]
    next_attempt_at: Time | None
    created_at: Time

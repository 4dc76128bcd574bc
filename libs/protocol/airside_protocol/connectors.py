"""What passes between an outside service's adapter and the pipeline, and between the api and the connectors service."""

import dataclasses
from typing import Any, Literal

from pydantic.dataclasses import dataclass

CALLS = "connectors.calls"
"""The api asks any replica of the connectors service, on `<CALLS>.<name>`."""

WAKE = "connectors.wake"
"""The connector whose id is the payload has work waiting. With no payload, the connectors themselves have changed."""

POLL = "connectors.poll"
"""The connector whose id is the payload should poll now."""

TriggerKind = Literal["message", "stop", "review", "checks_failed", "merged", "closed"]
"""All but the first two are about a pull request."""

ReplyKind = Literal[
    "accepted", "declined", "question", "response", "error", "stopped", "link", "notice", "thought", "action", "plan"
]
PROGRESS = ("thought", "action", "plan")


@dataclass(frozen=True, slots=True)
class Sender:
    id: str
    """What an allow-list and a linked identity name. The sender must not be able to choose another's."""
    name: str = ""
    bot: bool = False
    """Also true of what Airside itself posted."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Trigger:
    """Something that happened outside. All its text is as the sender wrote it: the pipeline cuts and quotes it.

    A field of the wrong type raises ValueError here, so it never reaches the store.
    """

    id: str
    """The same however the event arrives, and however often."""
    thread: str
    sender: Sender
    kind: TriggerKind = "message"
    text: str = ""
    """Without the mention of Airside, so that it can be compared with a question's options."""
    addressed: bool = False
    """A mention, a direct message, a label or a delegation. Nothing else starts work."""
    title: str = ""
    """For a new issue. By default, the first line of `text`."""
    context: str = ""
    """Background for a new issue, such as the outside issue's description."""
    url: str | None = None
    at: float | None = None
    """When it happened, in Unix seconds. With it, a follow-up that overtook its request still reaches the issue."""
    address: dict[str, Any] = dataclasses.field(default_factory=dict)
    """What the channel needs to reply. The thread keeps the latest value of each key, encrypted."""


@dataclasses.dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """Something to post in a thread."""

    id: str
    """A UUID v4, the same in every attempt."""
    thread: str
    address: dict[str, Any]
    kind: ReplyKind
    text: str
    """Markdown that is complete by itself: a question lists its options, and a link has its URL."""
    repeat: bool
    """An earlier attempt may have arrived, so look for it unless the service drops repeats of `id`."""
    data: dict[str, Any]
    """`accepted` and `link`: `label`, `url`. `question`: `body`, `signal`, `options`, `url`.
    `action`: `tool`, `input`, `result`, `ephemeral`. `thought`: `ephemeral`. `plan`: `steps`."""

"""What a service asks of the daemon that has a session's work, on `subjects.calls`, and how that turns out."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from airside_protocol.reports import Changes, Delivery
from airside_protocol.wire import Message

SECONDS = 100
"""How long a daemon tries. Its caller waits a little longer."""

Commit = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]
Sentence = Annotated[str, AfterValidator(lambda text: text[:4000].replace("\0", "\ufffd"))]


class Credential(Message):
    """For a remote over HTTP. Only git's environment holds it, outside the sandbox, and only for that remote."""

    username: str
    token: str = Field(repr=False)


class Branch(Message):
    session_id: str
    repo_id: str
    path: str | None = None
    """Where the repository is on that machine now. It may have been moved since the session's last task."""


class Merge(Branch):
    member: tuple[str, str]
    """The name and email of the person who approves it."""
    reviewed: str
    squash: bool = False
    message: str | None = None
    into: str | None = None
    credential: Credential | None = None


class Publish(Branch):
    url: str | None = None
    """By default, the repository's origin."""
    credential: Credential | None = None


class MarkMerged(Branch):
    """A forge merged the branch, so a follow-up starts a new one even before the member pulls."""


class TakeIn(Branch):
    """Commits left-out files to the branch. The answer holds the first part of its new diff."""

    paths: list[str]


class AskPart(Branch):
    """Asks for a further part of the diff that `TakeIn` began to answer with."""

    number: int = Field(ge=1)


CALLS: dict[str, type[Branch]] = {
    "merge": Merge,
    "publish": Publish,
    "mark_merged": MarkMerged,
    "take_in": TakeIn,
    "ask_part": AskPart,
}
"""By the last part of the subject."""


class Part(Message):
    """As much of a branch's diff, and of what was left out of it, as fits in one message."""

    delivery: Delivery
    changes: Changes
    is_last: bool


class Landing(Message):
    outcome: Literal["landed", "conflict", "declined", "unreachable"]
    """`unreachable` is worth another try."""
    message: Sentence
    """A sentence for a member; after a conflict, a prompt for the agent."""
    branch: Sentence | None = None
    commit: Commit | None = None
    target: Sentence | None = None
    conflicts: list[Sentence] = Field(default_factory=list)
    part: Part | None = None

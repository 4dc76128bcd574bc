"""Tasks and their attempts."""

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Time
from airside_protocol.states import Priority, TaskStatus, Trigger


class Failure(TypedDict):
    code: str
    message: str
    next_step: str


class Usage(TypedDict):
    """A tick is 1e-10 USD. `cost_ticks` is null where the cost is unknown."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_ticks: int | None


class Task(TypedDict):
    id: str
    issue: str | None
    title: str
    session_id: str
    agent: Actor
    acting_for: Actor
    trigger: Trigger
    priority: Priority
    status: TaskStatus
    outcome: str | None
    """How it ended: completed, parked, failed, stopped or withdrawn."""
    attempt: int
    failure: Failure | None
    waiting_for: str | None
    needs_approval: bool
    machine: str | None
    branch: str | None
    saved: bool
    """False while a daemon may still be adding to the task's activities and branch."""
    usage: Usage
    created_at: Time
    started_at: Time | None
    finished_at: Time | None


class ApprovalPart(TypedDict):
    field: str
    """Where the text lies, such as `issue.body`, `comments.body` or `repos.setup`."""
    of: str | None
    """The issue, repository, agent or squad that it belongs to."""
    author: str | None
    text: str
    """The whole text, with invisible characters spelt out."""
    url: str | None
    """For an attachment or a skill, the API path of its content."""


class TaskApproval(TypedDict):
    """What a task would bring to a private machine that its owner has neither written nor approved."""

    machine: str
    owner: Actor
    digest: str
    parts: list[ApprovalPart]


class ApprovalAnswer(Input, total=False):
    digest: Line
    """That of the approval that was read. If anything has changed since, the answer is refused."""


class Attempt(TypedDict):
    number: int
    machine: str
    failure: Failure | None
    model: str | None
    usage: Usage
    given: str
    """Exactly what the agent was given."""
    claimed_at: Time
    ended_at: Time | None


class RawOutput(TypedDict):
    attempt: int
    text: str

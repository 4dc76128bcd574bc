"""What a daemon tells the server about an attempt, in numbered batches from its spool."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from airside_protocol.failures import FailureCode
from airside_protocol.states import ActivityType, Signal, StepStatus
from airside_protocol.wire import AttemptId, LeasedRequest, Message

LeftOutReason = Literal["dependencies", "cache", "build", "setup", "check", "ignored", "rejected"]
"""`setup` and `check` say what made it. `rejected` is what git refuses as unsafe."""


class Activity(Message):
    """The first one marks the task as running. A `response` is posted as a comment when the task completes.

    A tool call is an ephemeral action when it starts, and a lasting one with its `result` when it ends.
    """

    kind: Literal["activity"] = "activity"
    type: ActivityType
    body: str = ""
    ephemeral: bool = False
    tool: str | None = None
    input: Any = None
    result: str | None = None
    signal: Signal | None = None
    options: list[str] | None = None
    url: str | None = None
    key: str | None = None
    """Names an elicitation, so that its answer can be matched to it."""


class Step(Message):
    content: str
    status: StepStatus


class Plan(Message):
    kind: Literal["plan"] = "plan"
    steps: list[Step]


class Given(Message):
    """Text exactly as it was handed to the CLI. Several add up."""

    kind: Literal["given"] = "given"
    text: str


class Delivered(Message):
    kind: Literal["delivered"] = "delivered"
    prompt_ids: list[int]


class Prepared(Message):
    kind: Literal["prepared"] = "prepared"
    worktree: str


class RefusedHost(Message):
    """A host that the attempt's allow-list kept it from."""

    kind: Literal["refused_host"] = "refused_host"
    host: str


class Resumable(Message):
    """The CLI's own id for the conversation, or None once that id is rejected for good."""

    kind: Literal["resumable"] = "resumable"
    resume_id: str | None


class Raw(Message):
    """The CLI's own output, kept for inspection."""

    kind: Literal["raw"] = "raw"
    text: str


class Usage(Message):
    """The totals of this attempt alone, so far. Each replaces the last. A tick is 1e-10 USD."""

    kind: Literal["usage"] = "usage"
    input_tokens: int = Field(0, ge=0)
    output_tokens: int = Field(0, ge=0)
    cache_read_tokens: int = Field(0, ge=0)
    cache_write_tokens: int = Field(0, ge=0)
    cost_ticks: int | None = Field(None, ge=0)
    model: str | None = None


class FileChange(Message):
    path: str
    old_path: str | None = None
    status: Literal["added", "modified", "deleted", "renamed"]
    additions: int = 0
    deletions: int = 0
    binary: bool = False
    patch: str = ""
    truncated: bool = False


class LeftOut(Message):
    """A file or a folder of the worktree that is not on the branch."""

    path: str
    """A folder's ends in a slash."""
    reason: LeftOutReason
    files: int
    bytes: int
    partly_counted: bool = False
    """Whether it holds more files than were counted."""
    own_files: list[str] = Field(default_factory=list)
    """The first of the files in it that the agent seems to have written itself."""


class Changes(Message):
    """Part of the session's whole diff in one repository: the agent's commits against their base."""

    kind: Literal["changes"] = "changes"
    repo_id: str
    files: list[FileChange]
    left_out: list[LeftOut] = Field(default_factory=list)


class Check(Message):
    kind: Literal["check"] = "check"
    repo_id: str
    round: int
    command: str
    exit_code: int
    seconds: float
    output: str


class Delivery(Message):
    repo_id: str
    branch: str
    base: str | None = None
    head: str | None = None
    changed: bool
    """Whether the branch holds work of the agent's that its base lacks."""
    checks: list[str] = Field(default_factory=list)
    """The check commands that applied, whether or not they ran. An older daemon names none."""
    folder: str | None = None
    """The folder of the repository in which they run."""
    only_left_out: list[str] = Field(default_factory=list)
    """If the task added nothing to the branch, the left-out paths in which the agent wrote."""


class Failure(Message):
    code: FailureCode
    message: str
    retry_at: datetime | None = None
    """When the provider says that its quota resets."""


class Finished(Message):
    """The last report of an attempt, sent once its processes are gone and its work is saved."""

    kind: Literal["finished"] = "finished"
    outcome: Literal["completed", "parked", "failed", "stopped"]
    failure: Failure | None = None
    deliveries: list[Delivery] = Field(default_factory=list)


Report = Annotated[
    Activity | Plan | Given | Delivered | Prepared | RefusedHost | Resumable | Raw | Usage | Changes | Check | Finished,
    Field(discriminator="kind"),
]


class Batch(LeasedRequest, AttemptId):
    first: int = Field(ge=1)
    """The number of the first report. An attempt's reports count from 1."""
    reports: list[Report]


class Stored(Message):
    count: int
    """How many of the attempt's reports PostgreSQL now has. The next batch starts after them."""
    live: bool
    """False once the attempt should no longer be at work."""

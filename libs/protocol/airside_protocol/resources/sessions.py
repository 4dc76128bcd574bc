"""Sessions, with their prompts and activities."""

from typing import Annotated, Any, NotRequired

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Markdown, Reference, Time, Title
from airside_protocol.resources.tasks import Task, Usage
from airside_protocol.states import ActivityType, PromptKind, PromptState, SessionState, Signal, StepStatus


class Activity(TypedDict):
    seq: int
    session_id: str
    task_id: str
    attempt: int
    type: ActivityType
    body: str
    ephemeral: bool
    signal: Signal | None
    tool: str | None
    input: Any
    result: str | None
    options: list[str] | None
    url: str | None
    created_at: Time


class Step(TypedDict):
    content: str
    status: StepStatus


class Worktree(TypedDict):
    machine: str
    path: str


class Branch(TypedDict):
    repo: str
    name: str
    base: str | None
    head: str | None
    unmerged: bool


class Session(TypedDict):
    id: str
    issue: str | None
    title: str
    agent: Actor
    private: bool
    state: SessionState
    plan: list[Step]
    question: Activity | None
    latest: Activity | None
    worktree: Worktree | None
    branches: list[Branch]
    task: Task | None
    """Its latest task."""
    pending_prompts: int
    last_seq: int
    taken_over_by: Actor | None
    usage: Usage
    created_at: Time


class SessionNetwork(TypedDict):
    """What a session's tasks may reach. The model's provider and package registries are open to all of them."""

    restricted: bool
    outside_text: bool
    """Whether it holds text from a connector or a webhook."""
    repos: list[str]
    """Those of its repositories that ask for an allow-list."""
    enforced: bool
    """False where nothing holds it to the list: on a machine with no sandbox, or in an app."""
    allowed_hosts: list[str]
    refused_hosts: list[str]
    objection: str | None
    """Why the caller may not change the list."""


class HostAllow(Input):
    host: Line
    """A name, or a pattern such as `*.example.com`."""


class Prompt(TypedDict):
    id: int
    kind: PromptKind
    author: Actor
    body: str
    state: PromptState
    task_id: str | None
    created_at: Time


class Message(Input):
    body: Markdown
    answers: NotRequired[int]
    """The `seq` of the question that was shown. If another is open by now, the message is refused."""


class ActivityCreate(Input):
    """An elicitation with `options` asks for a choice, and one with a `url` for a sign-in there."""

    type: ActivityType
    body: NotRequired[Markdown]
    ephemeral: NotRequired[bool]
    tool: NotRequired[Title]
    input: NotRequired[Any]
    result: NotRequired[Markdown]
    options: NotRequired[Annotated[list[Title], MaxLen(100)]]
    url: NotRequired[Line]


class PlanReplace(Input):
    steps: Annotated[list[Step], MaxLen(100)]


class ChatCreate(Input):
    agent: Reference
    body: Markdown
    repos: NotRequired[Annotated[list[Reference], MaxLen(20)]]
    when_online: NotRequired[bool]


class ChatToIssue(Input, total=False):
    title: Title
    body: Markdown
    to: Reference

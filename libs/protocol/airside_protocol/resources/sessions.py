"""Sessions, with their prompts and activities."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Markdown, Time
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

"""Autopilots and their runs."""

from typing import Annotated, Literal

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Name, Reference, Time
from airside_protocol.states import Priority, TaskStatus

Mode = Literal["create_issue", "run_only"]
RunTrigger = Literal["cron", "webhook", "manual"]
PromptText = Annotated[str, MaxLen(100_000)]


class AutopilotRun(TypedDict):
    id: int
    trigger: RunTrigger
    slot: Time | None
    missed: int
    """How many later slots had passed too, and were merged into this one. Counted up to 1,000."""
    status: Literal[TaskStatus, "skipped", "merged"]
    reason: str | None
    issue: str | None
    session_id: str | None
    task_id: str | None
    created_at: Time


class Autopilot(TypedDict):
    id: str
    name: str
    owner: Actor
    agent: Actor
    """With a squad, its leader."""
    squad: str | None
    prompt: str
    mode: Mode
    cron: str | None
    timezone: str
    priority: Priority
    project: str | None
    repos: list[str]
    overlap: bool
    paused: bool
    pause_reason: str | None
    next_at: Time | None
    webhook_path: str | None
    last_run: AutopilotRun | None
    created_at: Time


class AutopilotWebhook(TypedDict):
    url: str
    secret: str


class AutopilotFields(Input, total=False):
    mode: Mode
    cron: Annotated[str, MaxLen(500)] | None
    timezone: Name
    priority: Priority
    project: Reference | None
    repos: Annotated[list[Reference], MaxLen(20)]
    overlap: bool
    paused: bool


class AutopilotCreate(AutopilotFields):
    name: Name
    agent: Reference
    """An agent or a squad."""
    prompt: PromptText


class AutopilotPatch(AutopilotFields, total=False):
    name: Name
    agent: Reference
    prompt: PromptText

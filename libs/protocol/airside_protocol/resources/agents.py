"""Agents."""

import re
from typing import Annotated, Literal

from annotated_types import Interval, MaxLen
from typing_extensions import TypedDict

from airside_protocol.problems import Problem
from airside_protocol.resources.base import Actor, Input, Line, Markdown, Name, Reference, Time
from airside_protocol.states import AgentStatus

ToolApproval = Literal["auto", "ask"]


class Agent(Actor):
    """The values of `env` and the settings of `mcp_servers` may be secret, so only their names are shown."""

    runtime: str
    status: AgentStatus
    owner: Actor
    private: bool
    model: str | None
    effort: str | None
    instructions: str
    env: list[str]
    args: list[str]
    mcp_servers: list[str]
    approval: ToolApproval
    labels: list[str]
    machine: str | None
    allowed_machines: list[str]
    slots: int
    fallback: Actor | None
    archived: bool
    created_at: Time


class McpServerInput(Input, total=False):
    command: Line
    args: list[Line]
    env: dict[Name, str]
    url: Line
    headers: dict[Name, Line]


class AgentFields(Input, total=False):
    """`env` and `mcp_servers` are merged by name, and null removes one."""

    private: bool
    model: Line | None
    effort: Name | None
    instructions: Markdown
    env: Annotated[dict[Name, str | None], MaxLen(200)]
    args: Annotated[list[Line], MaxLen(100)]
    mcp_servers: Annotated[dict[Name, McpServerInput | None], MaxLen(50)]
    approval: ToolApproval
    labels: Annotated[list[Name], MaxLen(50)]
    machine: Reference | None
    allowed_machines: Annotated[list[Reference], MaxLen(50)]
    """Other members' shared machines, or enrolment tokens, on which a private agent may run."""
    slots: Annotated[int, Interval(ge=1, le=10_000)]
    fallback: Reference | None


def runtime_kind(text: str) -> str:
    """Machines may describe kinds of their own, so only the spelling can be checked."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", kind := text.strip().lower()):
        raise Problem("invalid", f"'{text}' is no runtime kind; write one such as claude, in a-z, 0-9, - and _.")
    return kind


class AgentCreate(AgentFields):
    name: Name
    runtime: Name


class AgentPatch(AgentFields, total=False):
    name: Name
    runtime: Name
    archived: bool


class Assignable(TypedDict):
    """A row of the assignment picker."""

    actor: Actor
    refusal: str | None
    online: bool


class HostedAgentCreate(Input):
    name: Name
    app: Reference
    url: Line
    """Where the app receives the agent's webhooks."""


class NewHostedAgent(Agent):
    secret: str

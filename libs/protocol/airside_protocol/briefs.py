"""Claiming a task, and all that the daemon is given to run it."""

import re
from typing import Any, Literal

from pydantic import Field

from airside_protocol.states import PromptKind
from airside_protocol.wire import AttemptId, LeasedRequest, Message

TASK_TOKEN_PREFIX = "air_task_"
BOARD_TOOLS_PATH = "/api/v1/mcp"
ATTACHMENT_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
ATTACHMENT_LINK = re.compile(
    rf"(?:https?://[\w.:\[\]-]{{1,260}})?/api/v1/workspaces/[\w-]{{1,100}}/attachments/(?P<id>{ATTACHMENT_ID})/content"
)


class Claim(LeasedRequest, AttemptId):
    """Takes the attempt that was offered. Repeating it gives the same attempt."""

    token_hash: str
    """The hex SHA-256 of the agent's token. The daemon makes the token, so a lost reply loses nothing."""
    keeps_allow_lists: bool = False
    """An older daemon would ignore `Brief.allowed_hosts`, so it is given no brief that has any."""


class Approval(Message):
    """A member's verdict on exactly this call of a tool."""

    tool: str
    input: Any
    allowed: bool


class Attachment(Message):
    id: str = Field(pattern=f"^{ATTACHMENT_ID}$")
    name: str
    size: int
    uploader: str
    url: str = Field(pattern="^/")
    """The API path of its content, which the agent's token may fetch."""


class Prompt(Message):
    id: int
    kind: PromptKind
    text: str
    """Ready for the agent, naming its author."""
    question: str | None = None
    """The `key` of the elicitation that this answers."""
    answer: str | None = None
    """The bare answer, for a CLI that is waiting for it."""
    approval: Approval | None = None
    attachments: list[Attachment] = Field(default_factory=list)
    """On the last of the prompts that are fetched in mid-task: those that the brief may have lacked."""


class McpServer(Message):
    """A server that the CLI starts (`command`) or calls over streamable HTTP (`url`)."""

    command: str | None = None
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)


class AgentBrief(Message):
    name: str
    runtime: str
    model: str | None = None
    effort: str | None = None
    env: dict[str, str] = Field(default_factory=dict)
    args: list[str] = Field(default_factory=list)
    mcp_servers: dict[str, McpServer] = Field(default_factory=dict)
    approval: Literal["auto", "ask"] = "auto"


class RepoBrief(Message):
    """One repository of the task. It has a `path` or a `url`."""

    id: str
    name: str
    path: str | None = None
    url: str | None = None
    branch: str
    """The branch that the session last delivered, or else the name that it should take."""
    start_from: str | None = None
    """For a new session, the branch of the delegate that it takes over from."""
    start_commit: str | None = None
    """Where `start_from` stood when its private chat became this issue. Its later commits are not taken."""
    base_branch: str | None = None
    snapshot: int = 0
    """Grows when a member asks for a fresh snapshot of their working directory."""
    folder: str | None = None
    """The folder inside the repository where the agent, the setup and the checks work."""
    setup: str | None = None
    checks: list[str] = Field(default_factory=list)
    skips_checks: bool = False
    """A reviewer does not run again the checks that the delegate has just passed."""
    copy_ignored: list[str] = Field(default_factory=list)
    checkpoints: bool = False
    """Whether work in progress may be pushed to the remote, so that another machine can continue it."""
    allowed_hosts: list[str] | None = None
    """What its setup may reach, beside the package registries. None leaves the internet open."""


class SkillBrief(Message):
    name: str
    digest: str
    path: str
    """The API path of its zip archive, which the agent's token may fetch."""


class Brief(AttemptId):
    session_id: str
    workspace: str
    issue: str | None = None
    title: str
    agent: AgentBrief
    repos: list[RepoBrief] = Field(default_factory=list)
    setup_secrets: dict[str, dict[str, str]] = Field(default_factory=dict, repr=False)
    """By repository id, the variables that only its setup sees. They are never written to a machine's disk."""
    for_owner: bool = False
    """Whether the task runs for the machine's owner. Only then is it given her personal servers and caches."""
    skills: list[SkillBrief] = Field(default_factory=list)
    instructions: str
    """Standing text for the CLI's system prompt: who the agent is, guidance and project notes."""
    context: str
    """The issue with its comments, or the chat's history. It opens every fresh conversation."""
    repeat_context: bool = False
    """Whether a resumed conversation needs the context too."""
    summary: str = ""
    """The session's earlier work, for a conversation that cannot be resumed."""
    prompts: list[Prompt]
    attachments: list[Attachment] = Field(default_factory=list)
    """Those of the issue and its parent, and any other that the context or a prompt links to. Oldest first."""
    resume_id: str | None = None
    movable: bool = False
    """Whether the server may give the task to another machine when this one's lease is lost."""
    private: bool = False
    """Whether it is a member's private chat, whose work is never pushed unasked."""
    spare: bool = False
    """It runs beside the machine's slots, as triage does."""
    allowed_hosts: list[str] | None = None
    """Names and `*.` patterns that the task may reach, beside what every task needs. None leaves the internet open."""
    traceparent: str | None = None


class AskPrompts(LeasedRequest, AttemptId):
    restricted: bool = False
    """Whether the attempt began with an allow-list."""


class Prompts(Message):
    pending: list[Prompt]
    """Includes those handed over earlier whose `Delivered` report has not arrived yet."""
    awaiting_answer: bool = False
    """Whether the session has an open question, asked through the CLI or through the board tools."""
    allowed_hosts: list[str] | None = None
    """The attempt's allow-list as it is now."""
    withheld: bool = False
    """Whether prompts wait that only an attempt with an allow-list may have, so that this one must start again."""

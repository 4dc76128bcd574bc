"""What Airside knows about one kind of agent CLI."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

Family = Literal["claude", "codex", "acp", "pi", "oneshot"]

SCRIPTED = "airside-scripted"
"""The executable that stands for Airside's own scripted agent."""


def _inside(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or parts[0] in ("/", "~") or ".." in parts:
        raise ValueError("must be a relative path without '..'")
    return path


InnerPath = Annotated[str, AfterValidator(_inside)]


def fill(arguments: list[str], name: str, value: str | None) -> list[str]:
    """The arguments with `{name}` replaced, or none of them when there is no value to pass."""
    return [argument.replace(f"{{{name}}}", value) for argument in arguments] if value else []


class Setup(BaseModel):
    """How a member's own set-up of a CLI comes along into a session.

    A *selector* picks values in the CLI's settings files: keys joined by dots, with `*` for any key or item. With a
    file's name and a colon before it, it holds for that file alone, and `name:` is the whole file.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    moves: dict[str, dict[InnerPath, str]] = {}
    """For a variable that moves the CLI's files: where each path under the home then lies, inside its value."""
    shared: list[InnerPath] = []
    """Patterns under the home for instructions, rules, skills, subagents, commands and hooks. They are only read."""
    personal: list[InnerPath] = []
    """The same, for what may hold the owner's servers, such as plugins. Only her own tasks get them."""
    personal_settings: list[InnerPath] = []
    """Patterns for settings files that only her own tasks get."""
    local: list[InnerPath] = []
    """Files and folders in a checkout that the CLI reads. Those that git ignores are copied to the worktree."""
    above: list[str] = []
    """The names of instruction files that the CLI also reads in the folders above a checkout."""
    traces: list[InnerPath] = []
    """Patterns under the home where the CLI keeps copies of its settings or variables. They go when a task ends."""

    servers: list[str] = ["mcpServers", "mcp_servers", "mcp"]
    """Selects the tables of MCP servers."""
    hooks: list[str] = ["hooks"]
    """Selects what holds hooks, which are the tables in it that have a `command`."""
    key_helpers: list[str] = []
    """Selects commands that print a credential. They run outside the sandbox, where the key store is."""
    key_helper_prefix: str = ""
    """Marks a command, where the value could also be the credential itself."""
    paths: list[str] = []
    """Selects the names of further files and folders that the CLI reads."""
    variable_names: list[str] = []
    """Selects the names of variables that the CLI reads."""
    variable_tables: list[str] = []
    """Selects tables of variables. Another member's task gets only the CLI's own, and values too short to be secret."""
    by_path: list[str] = []
    """Selects tables whose keys are paths. A checkout's entries move to its worktree, and the rest stay behind."""
    project_fields: list[str] = []
    """If given, patterns for the only fields of such an entry that come along."""
    private: list[str] = []
    """Selects what no task gets, such as earlier prompts."""
    personal_fields: list[str] = []
    """Selects what only the owner's own tasks get, in settings and in the sign-in."""

    others_args: list[str] = []
    """Arguments for another member's task, which turn off the servers that come with the owner's account."""
    others_env: dict[str, str] = {}
    """Variables that do the same."""
    disable_server_args: list[str] = []
    """Turns off the owner's server `{name}` where there is no sandbox, so that the CLI reads her real settings."""
    clouds: dict[Literal["aws", "google"], list[str]] = {}
    """When the model is reached through a cloud: a variable or setting that is on, or `name=value`."""
    keychain: list[str] = []
    """When the sign-in lies in the system's keychain, which a sandbox cannot reach. It is written as for `clouds`."""

    refreshed: re.Pattern[str] = re.compile(r"(?i)(access|refresh|id)_?token|access|refresh|\w*expir\w+|last_refresh")
    """Matches the names of the sign-in's fields that a refresh may change. No other change leaves a session."""
    refresh_locks: list[InnerPath] = []
    """The folders that the CLI makes beside its sign-in, as a lock, while it refreshes it."""


class Descriptor(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    kind: str = Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,49}$")
    name: str = Field(min_length=1)
    family: Family
    executable: str = Field(min_length=1)
    """A name to look for, or an absolute path."""
    args: list[str] = []
    model_args: list[str] = []
    """Passes `{model}`, where the protocol cannot."""
    effort_args: list[str] = []
    """Passes `{effort}`, where the protocol cannot."""
    resume_args: list[str] = []
    """Passes `{resume_id}`, where the protocol cannot."""
    mcp_args: list[str] = []
    """Passes `{file}`, which lists the MCP servers, where the protocol cannot."""
    install: str | None = None
    tested: bool = False
    """Whether the contract suite runs the real CLI."""

    variables: list[str] = []
    """Patterns for the daemon's variables that the CLI may see."""
    env: dict[str, str] = {}
    """Defaults, which the daemon's and the agent's variables override."""
    sign_in: list[InnerPath] = []
    """Files or folders under the real home that hold the saved sign-in. The daemon brokers them."""
    settings: list[InnerPath] = []
    """Files or folders under the real home that name the user's provider and model. A session gets copies.

    Whatever else the CLI keeps under the home is its state, of which each session has its own.
    """
    setup: Setup = Field(default_factory=Setup)
    skills: InnerPath | None = None
    """Where in the working folder the CLI looks for skills, if its family cannot pass them from outside."""

    resume_rejected: re.Pattern[str] | None = None
    """Matches the CLI's error for an id that it will never resume. Without it, no resume is tried."""
    steerable: bool = False
    ask_env: dict[str, str] = {}
    """Variables that make the CLI ask before it uses a tool."""
    takeover_args: list[str] | None = None
    """Opens the conversation `{resume_id}` in a terminal."""

    # Where ACP agents differ
    steer_method: str | None = None
    """The request that steers, if a second prompt does not."""
    error_text: re.Pattern[str] | None = None
    """Matches a provider's error that the agent passes off as its response."""
    notice_text: re.Pattern[str] | None = None
    """Matches a remark of the agent's own, such as a retry, that it passes off as the model's."""
    usage: Literal["call", "turn", "process"] = "turn"
    """What its figures cover. One that reports each model call, with its cost, has no use for its totals."""

    @property
    def converses(self) -> bool:
        """Whether it can ask for approval and use the board tools."""
        return self.family != "oneshot"

    @property
    def features(self) -> list[str]:
        has = {
            "resume": self.resume_rejected is not None,
            "steering": self.steerable,
            "approvals": self.converses,
            "board tools": self.converses,
            "skills": True,
            "takeover": self.takeover_args is not None,
        }
        return [feature for feature, present in has.items() if present]

    @model_validator(mode="after")
    def _fits_its_family(self) -> Self:
        if self.family == "oneshot" and not any("{request}" in argument for argument in self.args):
            raise ValueError("a oneshot CLI needs {request} among its args")
        if self.family in ("claude", "pi") and self.resume_rejected and not self.resume_args:
            raise ValueError(f"a CLI of the {self.family} family needs resume_args to resume")
        return self

    def takeover_arguments(self, resume_id: str) -> list[str] | None:
        return None if self.takeover_args is None else fill(self.takeover_args, "resume_id", resume_id)

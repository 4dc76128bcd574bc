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
    """Files or folders under the real home that hold the saved sign-in: shared and writable, never copied."""
    settings: list[InnerPath] = []
    """Files or folders under the real home that name the user's provider and model. A session gets copies.

    Whatever else the CLI keeps under the home is its state, of which each session has its own.
    """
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

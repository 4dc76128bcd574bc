"""What Airside knows about one kind of agent CLI."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Family = Literal["claude", "codex", "acp", "pi", "oneshot"]


def _inside(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not parts or parts[0] in ("/", "~") or ".." in parts:
        raise ValueError("must be a relative path without '..'")
    return path


InnerPath = Annotated[str, AfterValidator(_inside)]


class Descriptor(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    kind: str = Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,49}$")
    name: str
    family: Family
    executable: str = Field(min_length=1)
    """A name to look for, or an absolute path."""
    args: list[str] = []
    install: str | None = None
    tested: bool = False
    """Whether the contract suite runs the real CLI."""

    variables: list[str] = []
    """Patterns for the daemon's variables that the CLI may see."""
    env: dict[str, str] = {}
    """Defaults, which the daemon's and the agent's variables override."""
    state: list[InnerPath] = []
    """Folders under the home where the CLI writes. Each session has its own."""
    sign_in: list[InnerPath] = []
    """Files or folders under the real home that hold the saved sign-in: shared and writable, never copied."""
    settings: list[InnerPath] = []
    """Files or folders under the real home that name the user's provider and model: shown read-only."""
    skills: InnerPath | None = None
    """Where in the working folder the CLI looks for skills, if its family cannot pass them from outside."""

    resume_rejected: re.Pattern[str] | None = None
    """Matches the CLI's error for an id that it will never resume. Without it, no resume is tried."""
    steerable: bool = False
    takeover_args: list[str] | None = None
    """Opens the conversation `{resume_id}` in a terminal."""

    def allowed_variables(self, environ: Mapping[str, str]) -> dict[str, str]:
        return {
            name: value
            for name, value in environ.items()
            if any(fnmatchcase(name, pattern) for pattern in self.variables)
        }

    def takeover_arguments(self, resume_id: str) -> list[str] | None:
        if self.takeover_args is None:
            return None
        return [argument.replace("{resume_id}", resume_id) for argument in self.takeover_args]

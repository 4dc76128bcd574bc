"""What a task is given of the owner's set-up, and what it is not."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from airside_daemon.descriptors.schema import Descriptor
from airside_daemon.owner_setup.documents import Document
from airside_daemon.owner_setup.places import Places, spoken


class Difference(NamedTuple):
    """Something that does not come along. Both parts are whole sentences."""

    what: str
    remedy: str


def not_visible(user: str, path: Path) -> Difference:
    remedy = f"If agents may read it, add {spoken(path)} to AIRSIDE_DAEMON_SANDBOX_READ."
    return Difference(f"{user} names {spoken(path)}, which stays outside the sandbox.", remedy)


@dataclass(frozen=True, kw_only=True)
class Task:
    """What the plan depends on, apart from the machine."""

    descriptor: Descriptor
    for_owner: bool
    confined: bool = True
    worktrees: Mapping[Path, Path] = field(default_factory=dict)
    """The worktree of each of the owner's checkouts."""
    folders: Mapping[Path, str] = field(default_factory=dict)
    """For a checkout, the folder inside it where the agent works."""
    home: Path = Path()
    """The session's home."""
    keys: Path = Path()
    """The folder where the sandbox finds what the key helpers printed."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The agent's own variables."""
    server_names: Collection[str] = ()
    """The MCP servers that Airside passes, which replace the owner's of the same name."""
    granted: Collection[Path] = ()
    """What the owner lets every agent read."""


class KeyHelper(NamedTuple):
    name: str
    argv: list[str]
    output: Path


@dataclass
class Plan:
    """Paths in the session's home are relative to it."""

    task: Task
    places: Places
    read: set[Path] = field(default_factory=set)
    """Real paths that the sandbox shows."""
    links: dict[Path, Path] = field(default_factory=dict)
    """Links in the session's home, to paths that the sandbox shows."""
    files: dict[Path, bytes] = field(default_factory=dict)
    """Filtered copies in the session's home."""
    local: dict[Path, dict[str, tuple[bytes, int]]] = field(default_factory=dict)
    """For each worktree, the content and mode of the ignored files that it gets from its checkout."""
    project_scripts: set[str] = field(default_factory=set)
    """The words of the commands that could name a program by its path in the project."""
    sign_ins: dict[Path, Path] = field(default_factory=dict)
    """The real file of each sign-in in the session's home."""
    adapt_sign_in: Callable[[Document, Path], None] = lambda *_: None
    """Turns a real sign-in into the session's."""
    key_helpers: list[KeyHelper] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    """Further variables of the daemon's that the CLI gets."""
    moved: dict[str, Path] = field(default_factory=dict)
    """The folder in the session's home that each variable such as `CODEX_HOME` names."""
    env: dict[str, str] = field(default_factory=dict)
    args: list[str] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)
    personal_servers: list[str] = field(default_factory=list)
    """The names of the servers that stay behind because the task is another member's."""
    secrets: set[str] = field(default_factory=set)
    differences: list[Difference] = field(default_factory=list)

    def differs(self, difference: Difference) -> None:
        if difference not in self.differences:
            self.differences.append(difference)

    def key_helper(self, name: str, argv: list[str]) -> Path:
        """Have a command run outside the sandbox, and return the file that will hold its output."""
        helper = next((each for each in self.key_helpers if each.argv == argv), None)
        if helper is None:
            self.key_helpers.append(helper := KeyHelper(name, argv, self.task.keys / str(len(self.key_helpers))))
        return helper.output

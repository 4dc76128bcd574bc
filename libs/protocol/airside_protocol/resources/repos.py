"""Repositories."""

from typing import Annotated, Literal, NotRequired

from annotated_types import Len, MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Name, Time

Lines = Annotated[list[Line], MaxLen(50)]
Network = Literal["open", "restricted"]


class MemberSetupEnv(TypedDict):
    """The names of the setup secrets that a member entered for their own private machines."""

    member: Actor
    names: list[str]


class FileSettings(Input, total=False):
    """What a repository's `airside.toml` sets."""

    folder: Line
    setup: Line
    checks: Lines
    run: Line
    copy_ignored: Lines


class RepoPath(TypedDict):
    """A clone on one machine, which may be `private`. `file` is its `airside.toml`, as the CLI there last read it."""

    id: str
    path: str
    machine: str | None
    private: bool
    member: Actor
    file: FileSettings | None


class Repo(TypedDict):
    """It has a `url` or `paths`, of which `path` is the oldest. Only the names of `setup_env` are shown."""

    id: str
    name: str
    path: str | None
    paths: list[RepoPath]
    url: str | None
    remote: str | None
    folder: str | None
    owner: Actor
    setup: str | None
    setup_env: list[str]
    members_setup_env: list[MemberSetupEnv]
    checks: list[str]
    run: str | None
    copy_ignored: list[str]
    checkpoints: bool
    network: Network
    allowed_hosts: list[str]
    created_at: Time


class RepoPatch(Input, total=False):
    """`setup_env` is merged by name, and null removes one."""

    name: Name
    remote: Line | None
    folder: Line | None
    setup: Line | None
    setup_env: Annotated[dict[Name, str | None], MaxLen(200)]
    checks: Lines
    run: Line | None
    copy_ignored: Lines
    checkpoints: bool
    network: Network
    """Whether all its tasks get an allow-list, and not only those that hold outside text."""
    allowed_hosts: Annotated[list[Line], MaxLen(200)]
    """Names, or patterns such as `*.example.com`, that are on every allow-list of its tasks."""


class RepoCreate(RepoPatch, total=False):
    """Give a `url`, or a `path` with the `home_id` that `airside repo add` sends from that machine.

    With only `remote`, the repository waits for a member to add a clone.
    """

    url: Line
    path: Line
    home_id: Name
    file: FileSettings | None
    moved_from: Lines
    """Paths in that home which are gone, and were this clone."""
    within: Line
    """In place of `folder`: use the repository that holds this folder, or else add the root."""


class RepoPathSet(Input):
    path: Annotated[str, Len(1, 4096)]
    home_id: Name
    file: NotRequired[FileSettings | None]


class RepoSuggestion(TypedDict):
    repo: str
    confidence: float

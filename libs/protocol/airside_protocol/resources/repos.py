"""Repositories."""

from typing import Annotated

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Name, Time

Lines = Annotated[list[Line], MaxLen(50)]


class MemberSetupEnv(TypedDict):
    """The names of the setup secrets that a member entered for their own private machines."""

    member: Actor
    names: list[str]


class Repo(TypedDict):
    """The values of `setup_env` are secret, so only their names are shown."""

    id: str
    name: str
    path: str | None
    url: str | None
    folder: str | None
    owner: Actor
    setup: str | None
    setup_env: list[str]
    members_setup_env: list[MemberSetupEnv]
    checks: list[str]
    run: str | None
    copy_ignored: list[str]
    checkpoints: bool
    created_at: Time


class RepoPatch(Input, total=False):
    """`setup_env` is merged by name, and null removes one."""

    name: Name
    folder: Line | None
    setup: Line | None
    setup_env: Annotated[dict[Name, str | None], MaxLen(200)]
    checks: Lines
    run: Line | None
    copy_ignored: Lines
    checkpoints: bool


class RepoCreate(RepoPatch, total=False):
    """Give a `url`, or a `path` with the `home_id` that `airside repo add` sends from that machine."""

    url: Line
    path: Line
    home_id: Name


class RepoSuggestion(TypedDict):
    repo: str
    confidence: float

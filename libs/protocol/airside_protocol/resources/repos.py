"""Repositories."""

from typing import Annotated

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Name, Time

Lines = Annotated[list[Line], MaxLen(50)]


class Repo(TypedDict):
    id: str
    name: str
    path: str | None
    url: str | None
    owner: Actor
    setup: str | None
    checks: list[str]
    copy_ignored: list[str]
    checkpoints: bool
    created_at: Time


class RepoPatch(Input, total=False):
    name: Name
    setup: Line | None
    checks: Lines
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

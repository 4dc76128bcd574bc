"""Shapes that all resources share."""

from typing import Annotated, Generic, TypeVar

from annotated_types import Len, MaxLen
from typing_extensions import TypedDict

from airside_protocol import limits
from airside_protocol.states import ActorType

T = TypeVar("T")

Name = Annotated[str, Len(1, limits.NAME_CHARACTERS)]
Title = Annotated[str, Len(1, limits.TITLE_CHARACTERS)]
Line = Annotated[str, MaxLen(4096)]
Markdown = Annotated[str, MaxLen(limits.BODY_BYTES)]

Reference = Annotated[str, Len(1, 320)]
"""A name or key in any letter case, or an id."""

Time = str
"""ISO 8601, in UTC."""


class Input(TypedDict):
    """A request body. An unknown field is refused, so that a typo is never silently ignored."""


Input.__pydantic_config__ = {"extra": "forbid"}  # type: ignore[attr-defined]


class Page(TypedDict, Generic[T]):
    items: list[T]
    next_cursor: str | None


class Actor(TypedDict):
    id: str
    type: ActorType
    name: str


class ProblemDetails(TypedDict):
    type: str
    title: str
    status: int
    code: str
    detail: str

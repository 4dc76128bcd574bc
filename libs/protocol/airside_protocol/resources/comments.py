"""Comments, and what became of them as prompts."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Markdown, Reference, Time
from airside_protocol.states import PromptState


class CommentPrompt(TypedDict):
    agent: Actor
    state: PromptState
    arrives: Literal["on_start", "mid_turn", "after_turn"]


class Reaction(TypedDict):
    emoji: str
    actors: list[Actor]


class Comment(TypedDict):
    id: str
    issue: str
    parent_id: str | None
    author: Actor
    acting_for: Actor | None
    body: str
    prompts: list[CommentPrompt]
    refusals: list[str]
    """Why an agent that this comment was meant for was not woken."""
    task_id: str | None
    reactions: list[Reaction]
    edited_at: Time | None
    deleted: bool
    created_at: Time


class CommentCreate(Input):
    body: Markdown
    parent_id: NotRequired[Reference | None]


class CommentPatch(Input):
    body: Markdown

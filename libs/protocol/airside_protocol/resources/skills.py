"""Skills: `SKILL.md` folders that agents are given."""

from typing import NotRequired

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Time


class SkillHolder(TypedDict):
    id: str
    name: str
    version: int


class Skill(TypedDict):
    id: str
    name: str
    description: str
    version: int
    files: list[str]
    owner: Actor
    agents: list[SkillHolder]
    updated_at: Time


class SkillVersion(TypedDict):
    version: int
    description: str
    files: list[str]
    author: Actor
    created_at: Time


class SkillAttachment(Input):
    version: NotRequired[int]
    """By default, the latest."""

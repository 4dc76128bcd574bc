"""Squads."""

from typing import Annotated

from annotated_types import MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Name, Reference, Time


class Squad(TypedDict):
    id: str
    name: str
    owner: Actor
    leader: Actor
    members: list[Actor]
    instructions: str
    created_at: Time


class SquadFields(Input, total=False):
    members: Annotated[list[Reference], MaxLen(100)]
    instructions: Annotated[str, MaxLen(100_000)]
    """For the leader: who is good at what, and how to split work."""


class SquadCreate(SquadFields):
    name: Name
    leader: Reference


class SquadPatch(SquadFields, total=False):
    name: Name
    leader: Reference

"""Project notes that wait for a member. An agent cannot write what every later task will read."""

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Reference, Time


class NoteProposal(TypedDict):
    id: str
    project: str
    author: Actor
    body: str
    created_at: Time


class NoteProposalCreate(Input):
    project: Reference
    body: Line

"""Proposed project notes."""

from fastapi import Response

from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.notes import NoteProposal, NoteProposalCreate
from airside_store import note_proposals

router = make_router("projects")


@router.get("/note-proposals", response_model=Page[NoteProposal])
async def list_note_proposals(caller: Colleague, window: Paging) -> Response:
    return reply(await note_proposals.page(caller, window))


@router.post("/note-proposals", status_code=201, response_model=NoteProposal)
async def propose_note(caller: Colleague, body: NoteProposalCreate) -> Response:
    async with caller.write() as tx:
        return reply(await note_proposals.propose(tx, body), 201)


@router.post("/note-proposals/{id}/accept", response_model=NoteProposal)
async def accept_note(caller: Member, id: str) -> Response:
    """Adds it to the project's notes."""
    async with caller.write() as tx:
        return reply(await note_proposals.decide(tx, id, accept=True))


@router.delete("/note-proposals/{id}", response_model=NoteProposal)
async def decline_note(caller: Member, id: str) -> Response:
    async with caller.write() as tx:
        return reply(await note_proposals.decide(tx, id, accept=False))

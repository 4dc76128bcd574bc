"""Proposing a project note, and deciding on it."""

from airside_protocol.problems import NotFound
from airside_protocol.resources.notes import NoteProposalCreate
from airside_store import queries
from airside_store.database import Caller, Transaction
from airside_store.issues import projects
from airside_store.paging import Window, id_range

sql = queries.load(__file__)


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def propose(tx: Transaction, fields: NoteProposalCreate) -> str:
    project = await projects.find(tx, fields["project"])
    proposal_id = await sql.propose(tx, project_id=project["id"], body=fields["body"].strip())
    tx.emit("note.proposed", proposal_id)
    return str((await sql.find(tx, **id_range(proposal_id)))["resource"])


async def decide(tx: Transaction, reference: str, *, accept: bool) -> str:
    proposal = await sql.find(tx, **id_range(reference))
    if proposal is None or not await sql.take(tx, id=proposal["id"]):
        raise NotFound("proposal_not_found", f"There is no proposed note {reference}; it may have been decided.")
    if accept:
        await sql.add_to_notes(tx, project_id=proposal["project_id"], body=proposal["body"])
        tx.emit("project.updated", proposal["project_id"])
    tx.emit("note.decided", proposal["id"], accepted=accept)
    return str(proposal["resource"])

"""Accept or decline the project notes that agents have proposed."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.options import Json
from airside_client.transport import segment

command = App(name="note", help=__doc__)


@command.command(name="list")
def list_notes(*, json: Json = False) -> None:
    """Show the proposed notes, each in full."""
    notes = signin.connect().all("note-proposals")
    shown = [f"{n['id'][:8]}, for {n['project']}, by {n['author']['name']}\n{n['body']}" for n in notes]
    output.result(notes, json, "\n\n".join(shown) or "No notes are waiting.")


@command.command
def accept(id: str, /, *, json: Json = False) -> None:
    """Add a proposed note to its project's notes, which every task in the project is given."""
    note = signin.connect().post(f"note-proposals/{segment(id)}/accept")
    output.result(note, json, f"Added to the notes of {note['project']}.")


@command.command
def decline(id: str, /, *, json: Json = False) -> None:
    """Drop a proposed note."""
    output.result(signin.connect().delete(f"note-proposals/{segment(id)}"), json, "Declined.")

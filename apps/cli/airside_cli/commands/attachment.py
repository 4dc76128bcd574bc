"""List, save and delete the files attached to issues."""

from pathlib import Path

from cyclopts import App

from airside_cli import output, signin
from airside_cli.issue_commands._options import File
from airside_cli.output import Json
from airside_cli.transfers import download
from airside_client.transport import segment

command = App(name="attachment", help=__doc__)


@command.command(name="list")
def list_attachments(key: str, /, *, json: Json = False) -> None:
    """List an issue's attachments."""
    client = signin.connect()
    rows = client.each(f"{client.issues.path(key)}/attachments")
    output.table(rows, json, ("id", "name", "size", "uploader"), "None yet; run `airside issue attach KEY FILE`.")


@command.command
def save(id: str, file: File = None, /, *, json: Json = False) -> None:
    """Save an attachment.

    Args:
        file: Where to save it, or - for standard output. By default, its own name in this folder.
    """
    client = signin.connect()
    attachment = client.get(f"attachments/{segment(id)}")
    # Its uploader chose the name, so it may neither leave this folder nor become a hidden file.
    target = file or Path(Path(attachment["name"]).name.lstrip(".-") or attachment["id"])
    download(client, f"attachments/{attachment['id']}/content", target)
    if str(target) != "-":
        output.result(attachment, json, f"Saved {target}.")


@command.command
def delete(id: str, /, *, json: Json = False) -> None:
    """Delete an attachment."""
    client = signin.connect()
    attachment = client.get(f"attachments/{segment(id)}")
    client.delete(f"attachments/{attachment['id']}")
    output.result(attachment, json, f"Deleted {attachment['name']}.")

"""List, save and delete the files attached to issues."""

from pathlib import Path

from cyclopts import App

from airside_cli import output, signin
from airside_cli.named import Named
from airside_cli.options import File, Json
from airside_cli.transfers import download

command = App(name="attachment", help=__doc__)
attachments = Named("attachments", "attachment")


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
    attachment = attachments.get(id)
    # Its uploader chose the name, so it may neither leave this folder nor become a hidden file.
    target = file or Path(Path(attachment["name"]).name.lstrip(".-") or attachment["id"])
    download(signin.connect(), attachments.path(id, "content"), target)
    if str(target) != "-":
        output.result(attachment, json, f"Saved {target}.")


@command.command
def delete(id: str, /, *, json: Json = False) -> None:
    """Delete an attachment."""
    attachments.delete(id, json)

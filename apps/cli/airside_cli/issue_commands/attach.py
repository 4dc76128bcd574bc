"""Attach a file to an issue."""

from pathlib import Path

from airside_cli import output, signin
from airside_cli.options import Json
from airside_cli.transfers import upload
from airside_protocol import limits


def command(key: str, file: Path, /, *, json: Json = False) -> None:
    """Attach a file of up to 100 MiB to an issue. `airside attachment` lists, saves and deletes them."""
    response = upload(signin.connect(), "attachments", file, limits.ATTACHMENT_BYTES, name=file.name, issue=key)
    attachment = response.json()
    output.result(attachment, json, f"Attached {attachment['name']} to {attachment['issue']}.")

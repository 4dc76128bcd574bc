"""Show every change to an issue, and who made it."""

from typing import Any

from airside_cli import output, signin
from airside_cli.options import Json


def command(key: str, /, *, json: Json = False) -> None:
    """Show every change to an issue, and who made it."""
    client = signin.connect()
    columns = ("at", "actor", ("what", _what))
    output.table(client.each(f"{client.issues.path(key)}/timeline"), json, columns, "Nothing has happened yet.")


def _what(happening: Any) -> str:
    if happening["field"] is None:
        return f"{happening['type'].replace('.', ' ')} {happening['data'].get('name', '')}"
    before, after = output.word(happening["from"]), output.word(happening["to"])
    return f"{happening['field']}: " + (f"{before or 'none'} -> {after or 'none'}" if before or after else "edited")

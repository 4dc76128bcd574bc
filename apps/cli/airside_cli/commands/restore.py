"""Restore a backup into this home."""

from dataclasses import asdict
from pathlib import Path

from airside_cli import output
from airside_cli.backups.restore import restore
from airside_cli.options import Flag, Json


def command(file: Path, /, *, overwrite: Flag = False, new_key: Flag = False, json: Json = False) -> None:
    """Restore a backup into this home, ready for `airside up`.

    Args:
        file: What `airside backup` wrote.
        overwrite: Set aside the data that the home holds now.
        new_key: Carry on without the backup's encryption key. Stored secrets must then be entered again.
    """
    restored = restore(file, overwrite=overwrite, new_key=new_key)
    lines = [f"Restored the backup of {restored.created_at}."]
    if restored.replaced:
        lines.append(f"The data that was here is in {restored.replaced}; delete that when you are sure.")
    if not restored.has_key:
        lines.append("Its stored secrets cannot be read without their key, so enter them again.")
    output.result(asdict(restored), json, "\n".join([*lines, "`airside up` starts it and signs you in."]))

"""Change the key that encrypts stored secrets."""

from pathlib import Path

from cyclopts import App

from airside_cli import output
from airside_cli.options import Json

command = App(name="key", help=__doc__)


@command.command
def change(*, new_key_file: Path | None = None, json: Json = False) -> None:
    """Encrypt every stored secret with a new key. Run it on the server, while Airside is stopped.

    Args:
        new_key_file: A file with the new key, or /dev/stdin. It is needed if you set AIRSIDE_SECRET_KEY yourself.
    """
    from dataclasses import asdict

    from airside_cli.key_change import change_key

    done, kept_in = change_key(new_key_file)
    lines = [f"Stored secrets under the new key: {done.secrets:,}."]
    lines.append(f"The new key is in {kept_in}." if kept_in else "Now set AIRSIDE_SECRET_KEY to the new key.")
    if done.unreadable:
        lines.append(f"{done.unreadable:,} more were encrypted with a key that was lost earlier; enter those again.")
    if done.browsers:
        lines.append("Members must turn push notifications on again in their browsers.")
    lines.append("Start Airside and take a backup. Earlier backups still need, or hold, the old key.")
    output.result(asdict(done) | {"path": kept_in and str(kept_in)}, json, "\n".join(lines))

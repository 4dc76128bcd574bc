"""Write the database and the attachments to one file."""

import contextlib
import os
from pathlib import Path

from airside_chassis.home import home
from airside_cli import output
from airside_cli.backups import archive
from airside_cli.output import Flag, Json
from airside_cli.stack import database, launch, postgres, servers
from airside_cli.stack.state import Running, Secrets
from airside_protocol.problems import Conflict, NotFound


def command(file: Path, /, *, without_key: Flag = False, overwrite: Flag = False, json: Json = False) -> None:
    """Write the database and the attachments to one file, whether or not Airside is running.

    Args:
        file: Where to write it, such as airside.zip.
        without_key: Leave out the key that encrypts stored secrets.
        overwrite: Replace the file if it exists.
    """
    if file.exists() and not (overwrite and file.is_file()):
        raise Conflict("exists", f"{file} exists: choose another name, or add --overwrite to replace a file.")
    record = Running.load()
    with contextlib.ExitStack() as cleanup:
        if record.settings and record.alive():
            url, key = record.settings["AIRSIDE_DATABASE_URL"], record.settings["AIRSIDE_SECRET_KEY"]
        elif servers.is_embedded("postgres") and not postgres.data_folder().exists():
            raise NotFound("no_data", f"{home()} holds no data: back up on the server, with its AIRSIDE_HOME.")
        else:
            cleanup.enter_context(launch.sole_use())
            url = cleanup.enter_context(database.started(postgres.data_folder(), Secrets.load()))
            key = os.environ.get("AIRSIDE_SECRET_KEY") or Secrets.load().secret_key
        manifest = archive.write(file, url, key, with_key=not without_key)

    if manifest.secrets:
        advice = (
            "It holds the encryption key, so whoever has it can read stored secrets; --without-key leaves that out."
        )
    elif key == Secrets.load().secret_key:
        advice = f"Restoring it needs the encryption key: keep secret_key from {home()}/stack/secrets.json safe."
    else:
        advice = "Restoring it needs the encryption key: keep the value of AIRSIDE_SECRET_KEY safe."
    written = {"file": str(file.absolute()), "bytes": file.stat().st_size, "has_key": bool(manifest.secrets)}
    output.result(written, json, f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB).\n{advice}")

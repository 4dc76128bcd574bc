"""Write the database and the attachments to one file."""

import contextlib
import os
from pathlib import Path

from airside_chassis import settings
from airside_chassis.home import home
from airside_cli import output
from airside_cli.backups import archive
from airside_cli.options import Flag, Json
from airside_cli.stack import database, keys, launch, postgres, servers
from airside_cli.stack.state import Running, Secrets
from airside_protocol.problems import Conflict, NotFound, Problem


def command(file: Path, /, *, without_key: Flag = False, overwrite: Flag = False, json: Json = False) -> None:
    """Write the database and the attachments to one file, whether or not Airside is running.

    Args:
        file: Where to write it, such as airside.zip.
        without_key: Leave out the key that encrypts stored secrets.
        overwrite: Replace the file if it exists.
    """
    if file.exists() and not (overwrite and file.is_file()):
        raise Conflict("exists", f"{file} exists: choose another name, or add --overwrite to replace a file.")
    keys.require_settled()
    record = Running.load()
    with contextlib.ExitStack() as cleanup:
        if record.settings and record.alive():
            os.environ |= record.settings
        if not servers.is_embedded("postgres"):
            url = os.environ["AIRSIDE_DATABASE_URL"]
        elif not postgres.data_folder().exists():
            raise NotFound("no_data", f"{home()} holds no data: back up on the server, with its AIRSIDE_HOME.")
        else:
            cleanup.enter_context(launch.sole_use())
            url = cleanup.enter_context(database.started(postgres.data_folder(), Secrets.load()))
        server = settings.read(archive.ServerSettings)
        written = archive.write(file, url, server, with_key=not without_key)
    if written.warning:
        raise Problem("backup_incomplete", written.warning)

    own_key = Secrets.load().secret_key
    if written.has_key:
        advice = (
            "It holds the encryption key, so whoever has it can read stored secrets; --without-key leaves that out."
        )
    elif server.key(own_key) == own_key:
        advice = f"Restoring it needs the encryption key: keep secret_key from {home()}/stack/secrets.json safe."
    else:
        advice = "Restoring it needs the encryption key: keep the value of AIRSIDE_SECRET_KEY safe."
    result = {"file": str(file.absolute()), "bytes": file.stat().st_size, "has_key": written.has_key}
    output.result(result, json, f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB).\n{advice}")

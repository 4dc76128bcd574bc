"""Changes the encryption key in three steps: note the new key, encrypt the database with it, put it in place.

Each step is atomic, so a change that is cut short is finished by running it again.
"""

import asyncio
import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from airside_chassis import settings
from airside_chassis.home import home, write_private
from airside_cli.stack import database, keys, launch, postgres, servers
from airside_cli.stack.state import Running, Secrets, folder
from airside_protocol.problems import NotFound, Problem
from airside_store.resealing import Resealed, reseal
from airside_store.vault import Vault

_SHORTEST_KEY = 16


def change_key(new_key_file: Path | None) -> tuple[Resealed, Path | None]:
    """Return what was done, and the file that now holds the key unless its operator keeps it."""
    chosen = _read_key(new_key_file) if new_key_file else None
    if old := os.environ.get("AIRSIDE_SECRET_KEY"):
        if chosen is None:
            raise Problem("invalid", "You set AIRSIDE_SECRET_KEY yourself, so give the new key with --new-key-file.")
        with _stopped_database() as url:
            return asyncio.run(_reseal(url, old, chosen)), None
    with _stopped_database() as url:
        shared = keys.shared_key_file()
        old = shared.read_text(encoding="utf-8").strip() if shared else Secrets.load().secret_key
        note = keys.next_key_file(shared.parent if shared else None)
        is_resumed = note.exists()
        new = _note_new_key(note, chosen)
        try:
            done = asyncio.run(_reseal(url, old, new))
        except Problem:  # it was refused before anything changed
            if not is_resumed:
                note.unlink()
            raise
        return done, _put_in_place(note, shared)


def _read_key(file: Path) -> str:
    try:
        key = file.read_text(encoding="utf-8").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise Problem("invalid", f"Could not read a key from {file}: {error}.") from None
    if len(key) < _SHORTEST_KEY or len(key.split()) > 1:
        raise Problem(
            "invalid", f"A key is one word of at least {_SHORTEST_KEY} characters: try `openssl rand -hex 32`."
        )
    return key


@contextlib.contextmanager
def _stopped_database() -> Iterator[str]:
    """Give the database's URL. Under `airside up`, that keeps Airside from starting meanwhile."""
    if keys.shared_key_file():
        yield settings.read(settings.StoreSettings).database_url.get_secret_value()
        return
    if servers.is_embedded("postgres") and not postgres.data_folder().exists():
        raise NotFound("no_data", f"{home()} holds no data: change the key on the server, with its AIRSIDE_HOME.")
    with launch.sole_use(), database.started(postgres.data_folder(), Secrets.load()) as url:
        yield url


def _note_new_key(note: Path, chosen: str | None) -> str:
    if not note.exists():
        try:
            write_private(note, chosen or secrets.token_hex(32))
        except OSError as error:
            raise Problem("invalid", f"The new key cannot be written to {note.parent}: {error.strerror}.") from None
    noted = note.read_text(encoding="utf-8")
    if chosen not in (None, noted):
        raise Problem("invalid", "A change to another key was cut short: finish it first, without --new-key-file.")
    return noted


async def _reseal(url: str, old: str, new: str) -> Resealed:
    async with database.connect(url) as connection:
        return await reseal(connection, Vault(old), Vault(new))


def _put_in_place(note: Path, shared: Path | None) -> Path:
    if shared:
        note.chmod(shared.stat().st_mode)
        return note.replace(shared)
    kept = Secrets.load()
    kept.secret_key = note.read_text(encoding="utf-8")
    kept.save()
    record = Running.load()
    record.settings.pop("AIRSIDE_SECRET_KEY", None)
    record.save()
    note.unlink()
    return folder() / "secrets.json"

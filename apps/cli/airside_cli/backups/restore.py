"""Restoring a backup. All of it is unpacked and checked aside, before anything in the home is touched."""

import asyncio
import functools
import json
import os
import shutil
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from obstore.exceptions import BaseError

from airside_chassis import settings
from airside_chassis.home import home
from airside_cli.backups.archive import (
    DUMP,
    FILES,
    FORMAT,
    GRANTS,
    MANIFEST,
    Manifest,
    ServerSettings,
    fingerprint,
    postgres_tool,
    storage_failed,
)
from airside_cli.stack import database, postgres, servers
from airside_cli.stack.launch import sole_use
from airside_cli.stack.state import Secrets
from airside_protocol.limits import MIB
from airside_protocol.problems import Conflict, Problem

_MANIFEST_BYTES = 64 * 1024


@dataclass
class Restored:
    release: str
    created_at: str
    has_key: bool
    replaced: str | None
    """Where the data that was in the home has gone."""


def restore(path: Path, *, overwrite: bool, new_key: bool) -> Restored:
    staging, server = home() / "restoring", settings.read(ServerSettings)
    try:
        with zipfile.ZipFile(path) as archive, sole_use():
            manifest = _read_manifest(archive)
            occupied = _check_target(overwrite)
            secrets, has_key = _choose_secrets(manifest, server, new_key)
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir(mode=0o700)
            try:
                _unpack(archive, staging, server, secrets)
                (staging / "id").symlink_to(manifest.home_id)
                replaced = _swap_in(staging, secrets, occupied)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except (zipfile.BadZipFile, EOFError) as error:
        raise Problem("invalid", f"{path} is not a whole Airside backup ({error}), so nothing was changed.") from None
    except BaseError as error:
        raise storage_failed(error) from error
    except OSError as error:
        raise Problem("restore_failed", f"Could not restore {path}: {error.strerror or error}.") from error
    return Restored(manifest.release, manifest.created_at, has_key, str(replaced) if replaced else None)


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    try:
        with archive.open(MANIFEST) as member:
            fields = json.loads(member.read(_MANIFEST_BYTES))
        if fields["format"] > FORMAT:
            raise Conflict("newer_data", "This backup was written by a newer release of Airside; upgrade Airside.")
        archive.getinfo(DUMP)
        return Manifest(**fields)
    except (KeyError, TypeError, ValueError):
        raise zipfile.BadZipFile("its manifest or its database is missing") from None


def _check_target(overwrite: bool) -> bool:
    if not servers.is_embedded("postgres"):
        if not asyncio.run(database.is_empty(os.environ["AIRSIDE_DATABASE_URL"])):
            raise Conflict("not_empty", "The database in AIRSIDE_DATABASE_URL has tables: restore into an empty one.")
        return False
    occupied = postgres.data_folder().exists() or any((home() / FILES).glob("*"))
    if occupied and not overwrite:
        raise Conflict("not_empty", f"{home()} already holds data: add --overwrite to set it aside and restore.")
    return occupied


def _choose_secrets(manifest: Manifest, server: ServerSettings, new_key: bool) -> tuple[Secrets, bool]:
    """The passwords stay this home's own. The key is the one that the backup's secrets were encrypted with."""
    secrets = Secrets.load()
    secrets.owner_token = ""
    secrets.machine_id = manifest.secrets.get("machine_id", "")
    secrets.machine_token = manifest.secrets.get("machine_token", "")
    key = server.key(manifest.secrets.get("secret_key", secrets.secret_key))
    if servers.is_embedded("postgres") or not server.secret_key:  # a container's key stays off the backups' volume
        secrets.secret_key = key
    has_key = fingerprint(key) == manifest.key_fingerprint
    if not has_key and not new_key:
        raise Conflict(
            "wrong_secret_key",
            "This backup's secrets need their encryption key: set AIRSIDE_SECRET_KEY to it, "
            "or add --new-key to restore everything else and enter the secrets again.",
        )
    return secrets, has_key


def _unpack(archive: zipfile.ZipFile, staging: Path, server: ServerSettings, secrets: Secrets) -> None:
    """A bucket or a container's volume cannot be swapped in, so files go straight there. Their ids clash with none."""
    files = server.open(staging if servers.is_embedded("postgres") else home())
    for member in archive.namelist():
        folder, _, name = member.partition("/")
        if folder == FILES:
            with archive.open(member) as file:
                files.put(name, iter(functools.partial(file.read, MIB), b""), max_concurrency=2)
        elif folder == GRANTS:
            archive.extract(member, staging)
    with database.started(staging / "postgres", secrets) as url:
        with postgres_tool("pg_restore", url, "--single-transaction") as tool, archive.open(DUMP) as dump:
            assert tool.stdin
            shutil.copyfileobj(dump, tool.stdin)
        asyncio.run(database.needs_upgrade(url))


def _swap_in(staging: Path, secrets: Secrets, occupied: bool) -> Path | None:
    aside = home() / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}" if occupied else staging / "replaced"
    (aside / "stack").mkdir(parents=True)
    shutil.copy(home() / "stack" / "secrets.json", aside / "stack")
    names = ["id", GRANTS, FILES, "postgres"] if servers.is_embedded("postgres") else ["id", GRANTS]
    for name in reversed(names):
        if os.path.lexists(home() / name):
            (home() / name).rename(aside / name)
    secrets.save()
    for name in names:
        if os.path.lexists(staging / name):
            (staging / name).rename(home() / name)
    return aside if occupied else None

"""The backup file: a zip archive of a manifest, a `pg_dump` archive, and the attachments that the dump names."""

import asyncio
import contextlib
import errno
import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from obstore.exceptions import BaseError
from pydantic import SecretStr

from airside_chassis.home import home, home_id
from airside_chassis.storage import FileSettings
from airside_cli.stack import database, postgres, servers
from airside_cli.stack.state import Secrets
from airside_protocol.limits import MIB
from airside_protocol.problems import Problem
from airside_store.attachments import records

FORMAT = 1
MANIFEST = "airside-backup.json"
DUMP = "database.dump"
FILES = "files"
GRANTS = "local-repos"
_DATABASE_ROOM = 32 * MIB


class ServerSettings(FileSettings):
    secret_key: SecretStr | None = None

    def key(self, otherwise: str) -> str:
        return self.secret_key.get_secret_value() if self.secret_key else otherwise


@dataclass
class Manifest:
    format: int
    release: str
    created_at: str
    home_id: str
    key_fingerprint: str
    secrets: dict[str, str]
    """The encryption key and the local machine's token, unless they were left out."""


@dataclass
class Written:
    has_key: bool
    warning: str | None


def fingerprint(secret_key: str) -> str:
    return hashlib.scrypt(secret_key.encode(), salt=b"airside backup", n=2**14, r=8, p=1, dklen=16).hex()


@contextlib.contextmanager
def postgres_tool(name: str, database_url: str, *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `pg_dump` or `pg_restore` over pipes. The password stays off the command line, which anyone can read."""
    servers.install("postgres")
    url, env = urlsplit(database_url), dict(os.environ)
    if url.password is not None:
        env["PGPASSWORD"] = unquote(url.password)
        url = url._replace(netloc=f"{url.username}@{url.netloc.rpartition('@')[2]}")
    command = [str(servers.programs("postgres") / name), "--no-password", "--no-owner", "--no-privileges"]
    command += [*arguments, "--dbname", url.geturl()]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env) as tool:
        with contextlib.suppress(BrokenPipeError):  # the tool has failed, and says why below
            yield tool
        said = tool.communicate()[1].decode(errors="replace")
        if tool.returncode:
            raise Problem("backup_failed", f"{name} failed: {' '.join(said.split())[:500]}")


def storage_failed(error: BaseError) -> Problem:
    return Problem("storage_failed", f"The attachments' storage failed: {str(error).partition(chr(10))[0][:500]}")


async def _fill(archive: zipfile.ZipFile, folder: Path, database_url: str, server: ServerSettings) -> int:
    """Returns how many attachments had no file."""
    data, files, missing = postgres.data_folder(), server.open(), 0
    shares_disk = data.exists() and data.stat().st_dev == folder.stat().st_dev

    def add(name: str, chunks: Iterable[Any]) -> None:
        with archive.open(name, "w", force_zip64=True) as member:
            for chunk in chunks:
                if shares_disk and shutil.disk_usage(folder).free < _DATABASE_ROOM:
                    raise OSError(errno.ENOSPC, "the disk is nearly full, and the database needs the rest")
                member.write(memoryview(chunk))

    for grant in (home() / GRANTS).glob("[!.]*"):
        archive.write(grant, f"{GRANTS}/{grant.name}")
    async with database.connect(database_url) as connection:
        await records.keep_files(connection)
        async with connection.transaction(isolation="repeatable_read", readonly=True):
            snapshot, ids = await records.snapshot(connection)
            options = ("--format=custom", "--compress=zstd", f"--snapshot={snapshot}")
            with postgres_tool("pg_dump", database_url, *options) as dump:
                assert dump.stdout
                add(DUMP, iter(lambda: dump.stdout and dump.stdout.read(MIB), b""))
        for name in ids:
            try:
                add(f"{FILES}/{name}", files.get(name).stream(min_chunk_size=MIB))
            except FileNotFoundError:
                missing += 1
    return missing


def write(path: Path, database_url: str, server: ServerSettings, *, with_key: bool = True) -> Written:
    """The file appears whole or not at all, readable by its owner alone. A key that the operator set is left out."""
    secrets = Secrets.load()
    secret_key = server.key(secrets.secret_key)
    kept = {name: getattr(secrets, name) for name in ("secret_key", "machine_id", "machine_token")}
    manifest = Manifest(
        format=FORMAT,
        release=importlib.metadata.version("airside"),
        created_at=datetime.now(UTC).isoformat(timespec="seconds"),
        home_id=home_id(),
        key_fingerprint=fingerprint(secret_key),
        secrets=kept if with_key and secret_key == secrets.secret_key else {},
    )
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as file:
                with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                    archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=2))
                    missing = asyncio.run(_fill(archive, path.parent, database_url, server))
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except BaseError as error:
        raise storage_failed(error) from error
    except OSError as error:
        cause = error.strerror or error
        raise Problem(
            "backup_failed", f"Could not write {path} ({cause}): free space or choose another folder."
        ) from error
    where = f"the bucket {server.s3_bucket}" if server.s3_bucket else home() / FILES
    warning = f"{path} lacks {missing:,} of the attachments, which are not in {where}: check the AIRSIDE_S3_* settings."
    return Written(bool(manifest.secrets), warning if missing else None)

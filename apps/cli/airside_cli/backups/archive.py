"""The backup file: a zip archive of a manifest, a `pg_dump` archive, and the files that the database refers to."""

import contextlib
import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from airside_chassis.home import home, home_id
from airside_cli.stack import servers
from airside_cli.stack.state import Secrets
from airside_protocol.problems import Problem

FORMAT = 1
MANIFEST = "airside-backup.json"
DUMP = "database.dump"
FOLDERS = ("files", "local-repos")


@dataclass
class Manifest:
    format: int
    release: str
    created_at: str
    home_id: str
    key_fingerprint: str
    secrets: dict[str, str]
    """The encryption key and the local machine's token, unless they were left out."""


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


def _add_files(archive: zipfile.ZipFile) -> None:
    present = set(archive.namelist())
    for name in FOLDERS:
        for path in (home() / name).rglob("*"):
            member = path.relative_to(home()).as_posix()
            if member not in present and path.is_file():
                with contextlib.suppress(FileNotFoundError):  # deleted meanwhile
                    archive.write(path, member)


def _fill(file: IO[bytes], manifest: Manifest, database_url: str) -> None:
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, json.dumps(asdict(manifest), indent=2))
        # Before the dump for the files that are deleted while it runs, and after it for those that are added.
        _add_files(archive)
        with (
            postgres_tool("pg_dump", database_url, "--format=custom", "--compress=zstd") as dump,
            archive.open(DUMP, "w", force_zip64=True) as member,
        ):
            assert dump.stdout
            shutil.copyfileobj(dump.stdout, member)
        _add_files(archive)


def write(path: Path, database_url: str, secret_key: str, *, with_key: bool = True) -> Manifest:
    """The file appears whole or not at all, readable by its owner alone. A key that the operator set is left out."""
    secrets = Secrets.load()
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
                _fill(file, manifest, database_url)
                file.flush()
                os.fsync(file.fileno())
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise Problem(
            "backup_failed", f"Could not write {path} ({error.strerror}): free space or choose another folder."
        ) from error
    return manifest

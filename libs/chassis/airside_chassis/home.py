"""The Airside home, which holds all state on a machine, and the local repositories that were added to it."""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import BinaryIO, NamedTuple

import platformdirs

from airside_protocol.limits import MIB


@functools.cache
def _locate(chosen: str | None, *_variables: str | None) -> Path:
    return Path(chosen or platformdirs.user_data_dir("airside")).expanduser().resolve()


def home() -> Path:
    path = _locate(*map(os.environ.get, ("AIRSIDE_HOME", "XDG_DATA_HOME", "HOME")))
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def is_disk_full() -> bool:
    return shutil.disk_usage(home()).free < MIB


def cache() -> Path:
    """Downloads, shared between homes."""
    return platformdirs.user_cache_path("airside", ensure_exists=True)


def write_private(path: Path, text: str) -> None:
    """Replace a file whole, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def try_lock(path: Path) -> BinaryIO | None:
    """Held until the file is closed or the process dies. None if someone else holds it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def home_id() -> str:
    """A random name for this home. The server sends work on its local repositories and worktrees only here."""
    link = home() / "id"
    with contextlib.suppress(FileExistsError):
        link.symlink_to(os.urandom(16).hex())  # made whole or not at all, whoever races for it
    return str(link.readlink())


def _grant(repository: Path) -> Path:
    return home() / "local-repos" / hashlib.sha256(os.fsencode(repository)).hexdigest()


class Grant(NamedTuple):
    """A path that was added on this machine, with what will identify its repository if that is moved."""

    path: str
    remote: str | None = None
    commit: str | None = None


def allow_local_repo(repository: Path, remote: str | None = None, commit: str | None = None) -> None:
    write_private(_grant(repository), json.dumps(Grant(str(repository), remote, commit)._asdict()))


def local_repo_grants() -> list[Grant]:
    """Return every path that was added. A grant from release 0.1 is only the path, on a line."""
    texts = [grant.read_text(encoding="utf-8") for grant in (home() / "local-repos").glob("[!.]*")]
    return [Grant(**json.loads(text)) if text.startswith("{") else Grant(text.removesuffix("\n")) for text in texts]


def is_local_repo_allowed(repository: Path) -> bool:
    """A daemon reads only the paths that were added on its own machine, whatever the server says."""
    return _grant(repository).exists()

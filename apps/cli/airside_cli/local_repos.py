"""Adding a repository that is a folder on this machine."""

import os
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airside_chassis.home import allow_local_repo, home_id
from airside_client import Client
from airside_protocol.problems import Problem

if TYPE_CHECKING:
    from airside_protocol.resources.repos import Repo


def root_of(path: Path) -> Path | None:
    """The top of the working tree that holds the path."""
    found = subprocess.run(["git", "-C", path, "rev-parse", "--show-toplevel"], capture_output=True, check=False)
    return Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve() if found.returncode == 0 else None


def add(client: Client, path: Path, **settings: Any) -> "Repo":
    """Adding one that is known already gives that one."""
    root = root_of(path.expanduser())
    if root is None:
        detail = (
            f"{path} is not in a git working tree of yours; run `git init` there, or give a repository's path or URL."
        )
        raise Problem("not_a_repository", detail)
    allow_local_repo(root)
    fields: Any = {"path": str(root), "home_id": home_id(), **settings}
    return client.repos.create(fields)

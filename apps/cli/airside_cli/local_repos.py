"""Clones on this machine: what git says about one, and adding it as a repository."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from airside_chassis.home import Grant, allow_local_repo, home_id, local_repo_grants
from airside_cli import output
from airside_client import Client
from airside_protocol import remotes
from airside_protocol.problems import Problem

if TYPE_CHECKING:
    from airside_protocol.resources.repos import Repo, RepoPath

SETTINGS_FILE = "airside.toml"


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Return what git prints, or None if it fails."""
    done = subprocess.run(["git", "-C", folder, *arguments], input=stdin, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else None


def _ask(folder: Path, *arguments: str) -> str:
    return os.fsdecode(_git(folder, *arguments) or b"").removesuffix("\n")


@dataclass(frozen=True)
class Clone:
    root: Path
    within: str = ""
    """The folder that the user named or is in, from the root."""

    @classmethod
    def holding(cls, path: Path) -> "Clone | None":
        """Return the working tree that holds a folder, if there is one."""
        top = _ask(path.expanduser(), "rev-parse", "--show-toplevel", "--show-prefix")
        root, _, within = top.rpartition("\n")
        return cls(Path(root).resolve(), within.rstrip("/")) if top else None

    @classmethod
    def require(cls, path: Path) -> "Clone":
        if clone := cls.holding(path):
            return clone
        remedy = "run `git init` there, or give a repository's path or URL"
        raise Problem("not_a_repository", f"{path} is not in a git working tree of yours; {remedy}.")

    @cached_property
    def remote(self) -> str | None:
        """What it was cloned from, with no credentials: `origin`, or else its only remote."""
        url = _ask(self.root, "remote", "get-url", "origin")
        if not url and len(names := _ask(self.root, "remote").splitlines()) == 1:
            url = _ask(self.root, "remote", "get-url", "--", names[0])
        is_path = ":" not in url.partition("/")[0]
        return remotes.identify(str((self.root / url).resolve()) if is_path else url) if url else None

    def has_folder(self, folder: str) -> bool:
        """Tell whether it has a folder, counting those that a sparse checkout leaves out."""
        return (self.root / folder).is_dir() or _ask(self.root, "cat-file", "-t", f"HEAD:./{folder}") == "tree"

    def settings_file(self) -> Any:
        """Return what its committed airside.toml sets, or None if it has none. A mistake in it is told as a note."""
        reading = ("cat-file", "--batch=%(objecttype)", "--follow-symlinks")
        kind, _, content = (_git(self.root, *reading, stdin=f"HEAD:{SETTINGS_FILE}\n".encode()) or b"").partition(b"\n")
        if kind != b"blob":
            if (self.root / SETTINGS_FILE).exists():
                output.note(f"{SETTINGS_FILE} is not a committed file, so it does not apply yet.")
            return None
        from airside_protocol import repo_file  # slow to import

        try:
            return repo_file.parse(content).model_dump(exclude_defaults=True)
        except Problem as problem:
            output.note(problem.detail)
            return None

    def allow(self) -> Any:
        """Let this machine's daemon read it, and return the fields that describe it to the server."""
        allow_local_repo(self.root, self.remote, _ask(self.root, "rev-parse", "--verify", "--quiet", "HEAD") or None)
        return {"path": str(self.root), "home_id": home_id(), "file": self.settings_file()}

    def former_paths(self, listed: "list[Repo]") -> list[str]:
        """Return the listed paths on this machine that no longer hold a repository, and held this one."""
        here = {path["path"] for repo in listed if (path := path_here(repo))}
        if str(self.root) in here:
            return []
        gone = {path for path in here if not Path(path, ".git").exists()}
        return [grant.path for grant in local_repo_grants() if grant.path in gone and self._was(grant)] if gone else []

    def _was(self, grant: Grant) -> bool:
        if grant.remote and self.remote:
            return grant.remote == self.remote
        if grant.commit:
            return _git(self.root, "cat-file", "-e", grant.commit) is not None
        return Path(grant.path).name == self.root.name


def allow_url(url: str) -> None:
    """Let this machine's daemon read a `file://` URL, which counts as a local path."""
    if url.startswith("file://"):
        allow_local_repo(Path(unquote(urlsplit(url).path)).resolve())


def path_here(repo: "Repo") -> "RepoPath | None":
    """Return the repository's path on this machine, if it has one."""
    digest = hashlib.sha256(home_id().encode()).hexdigest()
    return next((path for path in repo["paths"] if digest.startswith(path["id"])), None)


def add(client: Client, clone: Clone, listed: "list[Repo]", fields: Any) -> "Repo":
    """Add a clone, or find it among the `listed` repositories. Joining one tells the user what it will run here."""
    source = clone.allow() | {"remote": clone.remote, "moved_from": clone.former_paths(listed)[:50]}
    repo = client.repos.create(source | fields)
    if any(known["id"] == repo["id"] and not path_here(known) for known in listed):
        tell_commands(repo)
    return repo


def tell_commands(repo: "Repo") -> None:
    if commands := [command for command in (repo["setup"], *repo["checks"]) if command]:
        heading = f"{repo['name']}, which {repo['owner']['name']} added, will run these on this machine:"
        output.note("\n  ".join([heading, *commands]))


def add_current(client: Client, clone: Clone) -> "Repo":
    """Return the repository that holds the folder where the user is. If none does, the clone's root is added."""
    return add(client, clone, client.repos.all(), {"within": clone.within})


def describe(repo: "Repo") -> str:
    """Name a repository with its source on this machine, and its folder if it has one."""
    here = path_here(repo)
    source = here["path"] if here else repo["path"] or repo["url"]
    return f"{repo['name']} ({source}" + (f", working in the folder {repo['folder']})" if repo["folder"] else ")")

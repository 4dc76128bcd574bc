"""Finds out which of a repository's files a setup depends on, by their access times, and what it made."""

import asyncio
import contextlib
import hashlib
import os
import posixpath
import time
from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from airside_daemon.environments.recipes import LOCK_FILES
from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.origins import origin_of
from airside_protocol.wire import Message

# These count wherever they lie, read or not, since a new one changes what is installed.
_MANIFESTS = LOCK_FILES | {
    "package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml", ".nvmrc", ".node-version",
    "pyproject.toml", "setup.py", "setup.cfg", "uv.toml", ".python-version", "Pipfile",
    "go.mod", "go.work", "Cargo.toml", "rust-toolchain.toml", "pom.xml", "build.gradle", "build.gradle.kts",
    "Gemfile", "Gemfile.lock", "composer.json", ".tool-versions", "mise.toml", ".gitmodules",
}  # fmt: skip
_NEVER_READ = 1_000_000_000
"""An access time, in nanoseconds. It is before the time of writing, so even `relatime` records the next read."""


class Inputs(Message):
    """The files whose change calls for another run of the setup, beside manifests, lock files and submodules."""

    read: set[str] = Field(default_factory=set)
    listed: set[str] = Field(default_factory=set)
    """Folders. A new subfolder counts there, and so does a new file with the suffix of one that was read."""
    everything: bool = False
    """The file system does not record reads."""

    async def fingerprint(self, record: Record) -> str:
        """Hash the state of these inputs in the commit that the record's session started from."""
        entries = await origin_of(record.repo).mirror.paths("ls-tree", "-r", "-t", record.start)
        return await asyncio.to_thread(self._hash, entries, record)

    def _hash(self, entries: list[str], record: Record) -> str:
        kinds = {_kind(path) for path in self.read if posixpath.dirname(path) in self.listed}
        state = hashlib.sha256()
        for entry in entries:
            facts, _, path = entry.partition("\t")
            folder, _, name = path.rpartition("/")
            if facts.startswith("040000"):
                state.update(os.fsencode(f"{path}/\0") if folder in self.listed else b"")
            elif (
                self.everything
                or name in _MANIFESTS
                or path in self.read
                or facts.startswith("160000")
                or (folder in self.listed and _kind(path) in kinds)
            ):
                state.update(os.fsencode(f"{entry}\0"))
        return state.hexdigest()

    def copied_fingerprint(self, record: Record) -> str:
        """Hash those of the inputs that are copied in from the member's checkout, and so are in no commit."""
        state = hashlib.sha256()
        for name in sorted(record.copied):
            if self.everything or name in self.read or posixpath.basename(name) in _MANIFESTS:
                with contextlib.suppress(OSError), Path(record.repo.path or "", name).open("rb") as file:
                    state.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
        return state.hexdigest()


def _kind(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), posixpath.splitext(path)[1]


class Watch:
    """Watches a fresh checkout while a setup runs in it. Make it before, and call `finish` after."""

    def __init__(self, root: Path) -> None:
        self.inputs = Inputs()
        self.made: list[str] = []
        """The topmost new files and folders."""
        self.edited: list[str] = []
        self._root = root
        self._written_at: dict[str, int] = {}
        self._mark("")
        self._keep_git_from_reading()

    def _entries(self, folder: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for entry in list(os.scandir(self._root / folder)):
            if entry.name != ".git":
                yield posixpath.join(folder, entry.name), entry

    def _mark(self, folder: str) -> None:
        for path, entry in self._entries(folder):
            self._written_at[path] = entry.stat(follow_symlinks=False).st_mtime_ns
            if entry.is_dir(follow_symlinks=False):
                self._mark(path)
            else:
                os.utime(entry, ns=(_NEVER_READ, self._written_at[path]), follow_symlinks=False)
        os.utime(self._root / folder, ns=(_NEVER_READ, time.time_ns()))

    def _keep_git_from_reading(self) -> None:
        """`git status` reads each file that was touched, or is as new as the index. Then try whether reads show."""
        index, config = self._root / ".git/index", self._root / ".git/config"
        with config.open("a") as file:
            file.write("[core]\n\ttrustctime = false\n")
        with contextlib.suppress(FileNotFoundError):
            os.utime(index, (time.time() + 2,) * 2)
        os.utime(config, ns=(_NEVER_READ, time.time_ns()))
        config.read_bytes()
        self.inputs.everything = config.stat().st_atime_ns == _NEVER_READ

    def finish(self, folder: str = "") -> None:
        """Note what was read, edited and made, and remove all but what was made."""
        if (self._root / folder).stat().st_atime_ns != _NEVER_READ:
            self.inputs.listed.add(folder)
        for path, entry in self._entries(folder):
            facts = entry.stat(follow_symlinks=False)
            if path not in self._written_at:
                self.made.append(path)
            elif entry.is_dir(follow_symlinks=False):
                self.finish(path)
                with contextlib.suppress(OSError):  # it holds something that was made
                    Path(entry).rmdir()
            else:
                if facts.st_mtime_ns != self._written_at[path]:
                    self.edited.append(path)
                if facts.st_atime_ns != _NEVER_READ:
                    self.inputs.read.add(path)
                Path(entry).unlink()

"""What a session keeps under the Airside home."""

import asyncio
import contextlib
import fcntl
import os
import re
from collections.abc import AsyncIterator, Hashable
from pathlib import Path
from weakref import WeakValueDictionary

from pydantic import Field

from airside_chassis.home import home
from airside_protocol.briefs import RepoBrief
from airside_protocol.wire import Message

_LOCK_POLL_SECONDS = 0.02

_locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()


def lock(key: Hashable) -> asyncio.Lock:
    return _locks.setdefault(key, asyncio.Lock())


@contextlib.asynccontextmanager
async def lock_across_daemons(folder: Path) -> AsyncIterator[None]:
    """Hold a folder against this daemon's other tasks, and against any other daemon of this home."""
    async with lock(("across daemons", folder)):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            while True:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                await asyncio.sleep(_LOCK_POLL_SECONDS)
            yield
        finally:
            os.close(descriptor)


def file_name(name: str) -> str:
    return re.sub(r"[^\w.-]+|^\.", "-", name)[:60] or "-"


class Sparse(Message):
    """What a sparse checkout holds."""

    patterns: str
    cone: bool


class Record(Message):
    """All that is needed to deliver one worktree, kept where the agent cannot reach it. Commits are full ids."""

    repo: RepoBrief
    """With the settings of its `airside.toml`."""
    asked: RepoBrief | None = None
    """The repository as the server described it."""
    name: str
    agent: str
    subject: str
    """The message of a commit that Airside makes for the agent."""
    branch: str
    target: str | None
    """The branch that the work is meant for."""
    target_tip: str
    """The target as the agent was last shown it."""
    base: str
    snapshot: str | None = None
    """The member's uncommitted work, as a commit on `base`."""
    head: str
    """The work as last saved to the mirror."""
    delivered: str | None = None
    """Where Airside last left or found the branch."""
    checkpoint: str | None = None
    merged: str | None = None
    """The head that Airside merged."""
    published: str | None = None
    unsaved: bool = True
    """Whether an agent may have worked since `head` was saved."""
    at_work: bool = False
    """From preparation until delivery has been tried."""
    stray: bool = False
    """Whether the worktree holds work that no branch can carry, such as a stash."""
    fenced: bool = False
    private: bool = False
    """Whether it is a private chat's, whose work is never pushed unasked."""
    history: str | None = None
    """The object folder that the worktree borrows, from the mirrors' root. An old worktree borrows its mirror's."""
    withdrawn: str | None = None
    """A commit under the work that was rewritten away in the repository, and must not be pushed back."""
    sparse: Sparse | None = None
    large_files: bool = False
    copied: list[str] = Field(default_factory=list)
    made: list[str] = Field(default_factory=list)
    """The topmost files and folders that the setup or a check made. They are not the agent's work."""
    set_up: str | None = None
    """The setup command that last succeeded."""

    @property
    def start(self) -> str:
        return self.snapshot or self.base

    @property
    def commits(self) -> set[str]:
        """All that it names, which the mirror keeps."""
        values = (value for _, value in self if isinstance(value, str))
        return {value for value in values if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", value)}


def sessions_root() -> Path:
    return home() / "sessions"


class SessionFolder:
    def __init__(self, session_id: str, parent: Path | None = None) -> None:
        """`parent` is for a checkout that no agent works in, such as the one where a setup runs."""
        self.session_id = file_name(session_id)
        self.root = (parent or sessions_root()) / self.session_id
        self.work = self.root / "work"
        self.files = self.root / "files"
        self.home = self.root / "home"
        self.tmp = self.root / "tmp"
        self.confined_flag = self.root / "confined"
        """Exists once a sandboxed agent has worked here, after which git runs here only in the sandbox."""
        self._records = self.root / "records"

    def create(self) -> None:
        for folder in (self.work, self.files, self.home, self.tmp, self._records):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.files.touch()  # its time says when the session was last used

    def records(self) -> list[Record]:
        return [Record.model_validate_json(path.read_bytes()) for path in sorted(self._records.glob("*.json"))]

    def save(self, record: Record) -> None:
        draft = self._records / f"{record.name}.draft"
        draft.write_text(record.model_dump_json(), encoding="utf-8")
        draft.replace(self._records / f"{record.name}.json")

    def worktree_paths(self) -> list[Path]:
        paths = (self.work / path.stem for path in self._records.glob("*.json"))
        return [path for path in paths if not path.is_symlink()]

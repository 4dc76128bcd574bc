"""Keeps a session's copy of a sign-in and the owner's real one in step, while a task runs."""

import asyncio
import contextlib
import os
import stat
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from airside_daemon.owner_setup.documents import Document, credentials_of, is_document
from airside_daemon.owner_setup.plan import Plan
from airside_daemon.owner_setup.refreshes import is_due, take_refreshes
from airside_daemon.owner_setup.showing import resolved
from airside_daemon.sandbox.session_home import clear_way
from airside_protocol.limits import KIB

_CALM_SECONDS = 0.2
_ALERT_SECONDS = 0.02
_HEAD_START_SECONDS = 5
_LONGEST_REFRESH_SECONDS = 30
_MOST_GROWTH_BYTES = 64 * KIB

_head_starts: dict[Path, tuple[bytes, float]] = {}
"""For a real sign-in that is due: its content, and until when the first task to find it so may refresh it alone."""


class Folder:
    """A folder that is held open, so that no link that an agent makes can lead a read or a write elsewhere."""

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)

    def stat(self, name: str) -> os.stat_result | None:
        try:
            return os.stat(name, dir_fd=self.descriptor, follow_symlinks=False)
        except OSError:
            return None

    def read(self, name: str, most: int) -> bytes:
        opened = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.descriptor)
        try:
            return os.read(opened, most) if stat.S_ISREG(os.fstat(opened).st_mode) else b""
        finally:
            os.close(opened)

    def replace(self, name: str, content: bytes, *, durably: bool = False) -> None:
        draft = f".{uuid.uuid4().hex}.draft"
        try:
            opened = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=self.descriptor)
            with os.fdopen(opened, "wb") as file:
                file.write(content)
                if durably:
                    file.flush()
                    os.fsync(opened)
            os.replace(draft, name, src_dir_fd=self.descriptor, dst_dir_fd=self.descriptor)
        finally:
            self.remove(draft)

    def remove(self, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(name, dir_fd=self.descriptor)

    def close(self) -> None:
        os.close(self.descriptor)


class SharedLock:
    """A CLI's refresh lock, which is a folder. Whichever side takes it, the daemon takes it on the other side too."""

    def __init__(self, name: str, session: Folder, real: Folder) -> None:
        self._name, self._session, self._real = name, session, real
        self._made_in: Folder | None = None
        self._stamp: int | None = None
        """The time that the daemon last gave its folder. One with another time is a CLI's own."""
        self._touched = 0.0
        self._since: float | None = None
        """When the lock was first seen taken."""

    @property
    def is_held(self) -> bool:
        return self._made_in is not None

    @contextlib.contextmanager
    def mirrored(self) -> Iterator[None]:
        """Take the lock before the body, and give it up after it, so that a refresh arrives before its lock goes."""
        sides = (self._session, self._real)
        holders = [side for side in sides if side is not self._made_in and self._is_taken(side)]
        now = time.monotonic()
        self._since = (self._since or now) if holders else None
        wanted = self._since is not None and now - self._since < _LONGEST_REFRESH_SECONDS
        with contextlib.suppress(OSError):
            if wanted and self._made_in is None and len(holders) == 1:
                other = self._real if holders[0] is self._session else self._session
                os.mkdir(self._name, dir_fd=other.descriptor)
                self._made_in, self._stamp, self._touched = other, self._time(other), now
            elif self._made_in and now - self._touched > 1 and self._time(self._made_in) == self._stamp:
                os.utime(self._name, dir_fd=self._made_in.descriptor, follow_symlinks=False)  # or it would seem stale
                self._stamp, self._touched = self._time(self._made_in), now
        yield
        if not wanted:
            self.release()

    def _time(self, side: Folder) -> int | None:
        found = side.stat(self._name)
        return found.st_mtime_ns if found else None

    def _is_taken(self, side: Folder) -> bool:
        return (self._time(side) or 0) / 1e9 > time.time() - _LONGEST_REFRESH_SECONDS

    def release(self) -> None:
        if self._made_in and self._time(self._made_in) == self._stamp:
            with contextlib.suppress(OSError):
                os.rmdir(self._name, dir_fd=self._made_in.descriptor)
        self._made_in = None


class SignIn:
    """One file of a sign-in. Whoever makes one closes it."""

    def __init__(self, plan: Plan, inner: Path, mask: Callable[[str], None]) -> None:
        self._plan, self._real, self._name, self._mask = plan, plan.sign_ins[inner], inner.name, mask
        self._setup = plan.task.descriptor.setup
        self._session = Folder(clear_way(plan.task.home, inner).parent)
        self._beside = Folder(resolved(self._real.parent))
        locks = [lock for lock in map(plan.places.inner, self._setup.refresh_locks) if lock.parent == inner.parent]
        self._locks = [SharedLock(lock.name, self._session, self._beside) for lock in locks]
        self._given = b""
        """The real file as it was last copied in."""
        self._versions: object = None
        self._due = False
        self.synchronize()

    async def wait_for_turn(self) -> None:
        """Tasks that start together would all spend one refresh token, so the first of them gets a head start."""
        content, until = _head_starts.get(self._real, (b"", 0.0))
        if self._due and content != self._given:
            _head_starts[self._real] = self._given, time.monotonic() + _HEAD_START_SECONDS
        while self._given == content and time.monotonic() < until:
            await asyncio.sleep(_ALERT_SECONDS)
            self.synchronize()

    async def keep_in_step(self) -> None:
        while True:
            alert = self._locks and (self._due or any(lock.is_held for lock in self._locks))
            await asyncio.sleep(_ALERT_SECONDS if alert else _CALM_SECONDS)
            self.synchronize()

    def synchronize(self) -> None:
        with contextlib.ExitStack() as locks:
            for lock in self._locks:
                locks.enter_context(lock.mirrored())
            with contextlib.suppress(OSError):  # it is tried again at the next look
                if (versions := self._look()) != self._versions:
                    self._take_back()
                    self._hand_in()
                    self._versions = versions

    def _look(self) -> object:
        real = self._real.stat() if self._real.exists() else None
        return [
            each and (each.st_ino, each.st_mtime_ns, each.st_size) for each in (real, self._session.stat(self._name))
        ]

    def _take_back(self) -> None:
        if not (self._given and self._session.stat(self._name)):
            return
        try:
            found = self._session.read(self._name, 2 * len(self._given) + _MOST_GROWTH_BYTES)
            real, given = Document(self._name, before := self._real.read_bytes()), Document(self._name, self._given)
            if not self._plan.task.for_owner:
                given.remove(self._setup.personal_fields)
            take_refreshes(real.data, given.data, Document(self._name, found).data, self._setup.refreshed)
        except (OSError, ValueError, RecursionError):  # half written, or nothing that a CLI would write
            return
        if real.content() != before:
            path = resolved(self._real)  # a link among the owner's dotfiles stays a link
            with contextlib.closing(Folder(path.parent)) as folder:
                folder.replace(path.name, real.content(), durably=True)

    def _hand_in(self) -> None:
        try:
            content = self._real.read_bytes()
        except FileNotFoundError:  # she has signed out
            self._session.remove(self._name)
            self._given = b""
            return
        if content == self._given or not content:
            return
        try:
            document = Document(self._name, content)
        except ValueError:
            if not is_document(self._name):
                self._session.replace(self._name, content)
                self._given = content
            return
        self._plan.adapt_sign_in(document, self._real)
        for secret in credentials_of(document.data):
            self._mask(secret)
        self._session.replace(self._name, document.content())
        document.remove(self._setup.personal_fields)
        self._given, self._due = content, is_due(document.data)

    def close(self) -> None:
        """Take back a last refresh. The session's processes must have ended."""
        self.synchronize()
        for lock in self._locks:
            lock.release()
        self._session.close()
        self._beside.close()

"""Carries out a plan in a session's home and worktrees, and takes the owner's files away again after the task."""

import asyncio
import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import structlog

from airside_daemon.owner_setup import clouds
from airside_daemon.owner_setup.documents import is_document
from airside_daemon.owner_setup.key_helpers import keep_renewing, run_helper
from airside_daemon.owner_setup.places import matches
from airside_daemon.owner_setup.plan import Plan
from airside_daemon.owner_setup.sign_ins import SignIn
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.worktrees import Worktrees

log = structlog.get_logger()


class Furnishing:
    """Open it before any sandbox of the session starts, and close it after the last has ended."""

    def __init__(self, plan: Plan, worktrees: Worktrees) -> None:
        self._plan, self._worktrees, self._home = plan, worktrees, plan.task.home
        self._inventory = worktrees.folder.root / "furnished.json"
        """Lists what was placed, for the next task after a crash. A file with a digest stays if the agent edits it."""
        self._sign_ins: list[SignIn] = []
        self._duties: list[asyncio.Task[None]] = []
        self.read = tuple(_topmost(plan.read))
        self.live = tuple(_topmost({inner.parent for inner in plan.sign_ins} - {Path()}))
        """The folders of the session's home that the daemon writes to while the task runs."""

    async def open(self, mask: Callable[[str], None]) -> None:
        plan = self._plan
        self._clear()
        self._place()
        for secret in plan.secrets:
            mask(secret)
        for inner in plan.sign_ins:
            self._sign_ins.append(SignIn(plan, inner, mask))
        for failure in filter(None, await asyncio.gather(*(run_helper(each, mask) for each in plan.key_helpers))):
            plan.differs(failure)
        for sign_in in self._sign_ins:
            await sign_in.wait_for_turn()
        self._duties += [asyncio.create_task(sign_in.keep_in_step()) for sign_in in self._sign_ins]
        self._duties += [asyncio.create_task(keep_renewing(helper, mask)) for helper in plan.key_helpers]

    async def close(self) -> None:
        for duty in self._duties:
            duty.cancel()
        await asyncio.gather(*self._duties, return_exceptions=True)
        while self._sign_ins:
            self._sign_ins.pop().close()
        try:
            self._clear()
        except OSError as error:  # the work must still be saved, and the next task clears before it starts
            log.warning("the owner's set-up could not be removed from a session", error=str(error))

    def _place(self) -> None:
        plan, home, root = self._plan, self._plan.places.home, self._worktrees.folder.root
        links = [inner for inner in _topmost(plan.links) if plan.read.isdisjoint((home / inner).parents)]
        files = {self._home / inner: (content, 0o600) for inner, content in plan.files.items()}
        placed = dict.fromkeys([*files, *(self._home / inner for inner in (*links, *plan.sign_ins))], "")
        for path, (content, mode) in self._withhold_local_files().items():
            files[path] = content, mode
            placed[path] = "" if is_document(path.name) else _digest(content)
        for path in self.read:  # a file that is mounted leaves an empty one behind
            if path.is_relative_to(home) and path.is_file():
                placed.setdefault(self._home / path.relative_to(home), _digest(b""))
        if placed:
            self._inventory.write_text(json.dumps({str(path.relative_to(root)): placed[path] for path in placed}))
        for path, (content, mode) in files.items():
            with os.fdopen(os.open(self._vacate(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(content)
        for inner in links:
            self._vacate(self._home / inner).symlink_to(plan.links[inner])
        for folder in plan.moved.values():
            clear_way(self._home, folder / "any")

    def _withhold_local_files(self) -> dict[Path, tuple[bytes, int]]:
        """Keep the checkouts' ignored files out of every commit, and return those for which a worktree has room."""
        files: dict[Path, tuple[bytes, int]] = {}
        for tree in self._worktrees.trees:
            copies, record = self._plan.local.get(tree.path, {}), tree.record
            unfiltered = {name for name in record.copied if is_document(name)}
            names = {name for name in copies if name in unfiltered or _is_free(tree.path, name)}
            files |= {tree.path / name: copies[name] for name in names}
            if not names <= set(record.copied):
                record.copied = sorted({*record.copied, *names})
                self._worktrees.folder.save(record)
        return files

    def _vacate(self, path: Path) -> Path:
        root = self._worktrees.folder.root
        _remove(clear_way(root, path.relative_to(root)))
        return path

    def _clear(self) -> None:
        """Remove the copies, and the CLI's own copies of them."""
        plan, root = self._plan, self._worktrees.folder.root
        descriptor, setup = plan.task.descriptor, plan.task.descriptor.setup
        names = (
            *descriptor.settings,
            *descriptor.sign_in,
            *setup.personal_settings,
            *setup.traces,
            *setup.refresh_locks,
        )
        patterns = [*map(plan.places.inner, names), *map(Path, clouds.TRACES)]
        placed = {path: "" for pattern in patterns for path in matches(self._home / pattern)}
        with contextlib.suppress(FileNotFoundError, ValueError):
            placed |= {root / name: digest for name, digest in json.loads(self._inventory.read_text()).items()}
        for path, digest in placed.items():
            if not _passes_a_link(root, path) and (not digest or _is_unchanged(path, digest)):
                _remove(path)
        _remove(plan.task.keys)
        self._inventory.unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return f"{len(content)}:{hashlib.sha256(content).hexdigest()}"


def _is_unchanged(path: Path, digest: str) -> bool:
    same_size = not path.is_symlink() and path.is_file() and digest.startswith(f"{path.stat().st_size}:")
    return same_size and _digest(path.read_bytes()) == digest


def _topmost(paths: Iterable[Path]) -> list[Path]:
    every = set(paths)
    return sorted(path for path in every if every.isdisjoint(path.parents))


def _passes_a_link(root: Path, path: Path) -> bool:
    return any(step.is_symlink() for step in path.parents if root in step.parents)


def _is_free(worktree: Path, name: str) -> bool:
    path = worktree / name
    blocked = any(step.is_file() for step in path.parents if worktree in step.parents)
    return not (os.path.lexists(path) or blocked or _passes_a_link(worktree, path))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()

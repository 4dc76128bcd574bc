"""The environments that a machine keeps: finding the one that fits a session, and removing those that none needs."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, ValidationError

from airside_chassis.home import home, try_lock
from airside_daemon import disk
from airside_daemon.environments.inputs import Inputs
from airside_daemon.environments.recipes import Recipe
from airside_daemon.sandbox import Sandbox
from airside_daemon.sandbox.layers import Layers
from airside_daemon.worktrees.folder import SessionFolder, file_name, sessions_root
from airside_protocol.wire import Message

_KEPT_PER_SHELF = 3
_GRACE_SECONDS = 600
"""A session finds an environment a moment before it says that it uses it."""
_FAILURE_SECONDS = 3600
"""How long a failed setup is left alone, unless a task needs it."""


class Manifest(Message):
    """What one run of a setup depended on and made. It is written last, so it marks the environment as whole."""

    key: str
    commit: str
    inputs: Inputs
    fingerprint: str
    copied_fingerprint: str
    is_reviewed: bool
    worktree_name: str
    built_at: float
    caches_since: float
    """When its caches were begun. Each environment takes over those of the one before."""
    seconds: float
    failure: str | None = None
    allowed_hosts: list[str] = Field(default_factory=list)
    was_refused: bool = False
    """Whether its allow-list kept it from a host. It then serves nobody who may reach more."""
    large: list[str] = Field(default_factory=list)
    """Folders that the setup made, which sessions share where the sandbox has layers."""
    small: list[str] = Field(default_factory=list)
    """The rest of what it made, of which each session gets a copy."""
    naming_their_place: list[str] = Field(default_factory=list)
    """Text files and links, from the environment's root, that hold its absolute path."""
    notes: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Environment:
    folder: SessionFolder
    manifest: Manifest

    @classmethod
    def at(cls, root: Path) -> "Environment | None":
        with contextlib.suppress(OSError, ValidationError):
            manifest = Manifest.model_validate_json((root / "manifest.json").read_bytes())
            return cls(SessionFolder(root.name, root.parent), manifest)
        return None

    def save(self) -> None:
        (self.folder.root / "manifest.json").write_text(self.manifest.model_dump_json(), encoding="utf-8")

    @property
    def worktree(self) -> Path:
        """Where the setup ran. Only the large products are left there."""
        return self.folder.work / self.manifest.worktree_name

    @property
    def small_products(self) -> Path:
        return self.folder.root / "small"

    def cache(self, place: str) -> Path | None:
        """Return one of its caches, unless the setup left none there, or a link that could lead anywhere."""
        path = self.folder.home / place
        return path if path.is_dir() and path.resolve() == path else None


def environments_root() -> Path:
    return home() / "environments"


@dataclass(frozen=True)
class Shelf:
    """One repository's environments. Those for other members lie apart, since they never saw the owner's caches."""

    path: Path

    @classmethod
    async def of(cls, repo_id: str, sandbox: Sandbox, *, for_owner: bool) -> "Shelf":
        manner = "layered" if await sandbox.has_layers() else "copied" if sandbox.enabled else "unconfined"
        return cls(environments_root() / f"{file_name(repo_id)}.{manner}.{'owner' if for_owner else 'others'}")

    def environments(self) -> list[Environment]:
        """Newest first."""
        found = filter(None, map(Environment.at, self.path.glob("*/")))
        return sorted(found, key=lambda environment: -environment.manifest.built_at)

    def newest_sound(self) -> Environment | None:
        """Return the environment whose caches serve where none fits."""
        return next((e for e in self.environments() if e.manifest.is_reviewed and not e.manifest.failure), None)

    async def find(self, recipe: Recipe) -> Environment | None:
        """Return the newest environment that was made from the same inputs. It may be a recent failure."""
        key, record = recipe.key, recipe.record
        for environment in self.environments():
            made = environment.manifest
            if made.failure and time.time() - made.built_at > _FAILURE_SECONDS:
                continue
            allowed = record.repo.allowed_hosts
            if made.was_refused and (allowed is None or not set(allowed) <= set(made.allowed_hosts)):
                continue
            if (
                made.key == key
                and (made.is_reviewed or not recipe.is_reviewed)
                and made.copied_fingerprint == made.inputs.copied_fingerprint(record)
                and (made.commit == record.start or made.fingerprint == await made.inputs.fingerprint(record))
            ):
                return environment
        return None

    def last_used(self) -> float | None:
        used = self.path / "used"
        return used.stat().st_mtime if used.exists() else None

    def note_use(self, environment: Environment | None = None) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / "used").touch()
        if environment:
            environment.folder.root.touch()

    @contextlib.asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """One setup at a time, among all the daemons of this home."""
        while (lock := try_lock(self.path / "lock")) is None:
            await asyncio.sleep(0.05)
        with lock:
            yield


async def tidy(max_age: float, *, keep: int = _KEPT_PER_SHELF) -> None:
    """Remove the environments that no session uses, but for the `keep` last used of each repository."""
    shown = [Layers.load(root) for root in sessions_root().glob("*")]
    in_use = {parent for each in shown for layer in each.layers for path in layer.shared for parent in path.parents}
    for shelf in environments_root().glob("*/"):
        if (lock := try_lock(shelf / "lock")) is None:
            continue
        with lock:
            idle = {root: time.time() - root.stat().st_mtime for root in shelf.glob("*/") if root not in in_use}
            for rank, root in enumerate(sorted(idle, key=idle.__getitem__)):
                is_surplus = idle[root] > max_age or (rank >= keep and idle[root] > _GRACE_SECONDS)
                if is_surplus or not (root / "manifest.json").exists():
                    (root / "manifest.json").unlink(missing_ok=True)
                    await disk.remove(root)

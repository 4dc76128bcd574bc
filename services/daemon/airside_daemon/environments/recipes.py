"""Decides how a repository is set up: by its own command, or by the usual install for its lock files."""

import os
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.origins import origin_of
from airside_protocol.digests import digest

# For each language, the first lock file that is there decides. Each names a program and its command.
_USUAL_INSTALLS = (
    {
        "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
        "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
        "bun.lock": ("bun", "bun install --frozen-lockfile"),
        "bun.lockb": ("bun", "bun install --frozen-lockfile"),
        "package-lock.json": ("npm", "npm ci"),
    },
    {
        "uv.lock": ("uv", "uv sync --frozen --compile-bytecode"),
        "poetry.lock": ("poetry", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"),
        "Pipfile.lock": ("pipenv", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"),
        "requirements.txt": ("python3", "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"),
    },
    # Go has nothing to install. This compiles the tests without running them, which fills its build cache.
    {"go.sum": ("go", "go mod download && { go test -exec=true ./... || true; }")},
    {"Cargo.lock": ("cargo", "cargo fetch --locked")},
    {"composer.lock": ("composer", "composer install --no-interaction")},
)
LOCK_FILES = frozenset(name for installs in _USUAL_INSTALLS for name in installs)
TOOLCHAINS = ("node", "python3", "go", "cargo", "java", "pnpm", "yarn", "uv")

_last_listed: dict[str, tuple[tuple[str, str], set[str]]] = {}
"""By repository, the lock files of the commit last asked about. Most sessions start from the same one."""


@dataclass(frozen=True)
class Recipe:
    """All that decides what a setup makes, but for the repository's files."""

    record: Record
    command: str
    for_owner: bool
    secrets: dict[str, str] = field(repr=False)

    @property
    def is_usual(self) -> bool:
        """Whether Airside chose the command, in which case no task waits for it or fails on it."""
        return not self.record.repo.setup

    @property
    def is_reviewed(self) -> bool:
        """False on top of an agent's branch. Install scripts there get no secrets, and fill no later cache."""
        return not (self.record.target or "").startswith("airside/")

    @property
    def key(self) -> str:
        programs = [Path(path).resolve() for path in map(shutil.which, TOOLCHAINS) if path]
        versions = [(str(program), program.stat().st_mtime_ns) for program in programs]
        return digest(repr((self.command, self.record.repo.folder, sorted(self.secrets.items()), versions)))


async def recipe_for(record: Record, secrets: dict[str, str], *, for_owner: bool) -> Recipe | None:
    """Return how to set up the commit that the record's session started from, or None if there is nothing to do."""
    command = record.repo.setup or await _usual_install(record)
    return Recipe(record, command, for_owner, secrets) if command else None


async def _usual_install(record: Record) -> str:
    """Lock files count from the working folder up to the root, since a monorepo keeps one for all its packages."""
    working = PurePosixPath(record.repo.folder or "")
    folders = (working, *working.parents)
    present = await _lock_files(record, folders)
    commands = []
    for installs in _USUAL_INSTALLS:
        found = ((folder, name) for folder in folders for name in installs if str(folder / name) in present)
        folder, name = next(found, (working, None))
        if name and shutil.which(installs[name][0]):
            command, way_up = installs[name][1], os.path.relpath(folder, working)
            commands.append(command if folder == working else f"(cd {shlex.quote(way_up)} && {command})")
    return " && ".join(commands)


async def _lock_files(record: Record, folders: tuple[PurePosixPath, ...]) -> set[str]:
    question = record.start, str(folders[0])
    asked, present = _last_listed.get(record.repo.id, (None, set()))
    if asked != question:
        names = [str(folder / name) for folder in folders for name in LOCK_FILES]
        mirror = origin_of(record.repo).mirror.using(GIT_LITERAL_PATHSPECS="1")
        present = set(await mirror.paths("ls-tree", "--name-only", record.start, "--", *names))
        _last_listed[record.repo.id] = question, present
    return present

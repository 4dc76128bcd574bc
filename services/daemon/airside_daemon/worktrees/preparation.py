"""Readies a session's worktrees for a task: decides where each starts, then makes or updates it."""

import asyncio
import contextlib
import errno
import io
import os
import shlex
import shutil
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from airside_daemon.sandbox.session_home import copy_if_newer
from airside_daemon.worktrees import inside, large_files, left_out, mirrors, rewinds
from airside_daemon.worktrees.creation import create_worktree
from airside_daemon.worktrees.delivery import Handover, deliver_one
from airside_daemon.worktrees.folder import Record, SessionFolder, file_name, lock
from airside_daemon.worktrees.git import listed
from airside_daemon.worktrees.lending import borrowed_objects
from airside_daemon.worktrees.origins import Checkout, mirror_path, origin_of
from airside_daemon.worktrees.refreshing import refresh
from airside_daemon.worktrees.relocation import relocate
from airside_daemon.worktrees.shared_history import shared_packs
from airside_daemon.worktrees.starting_points import StartingPoint
from airside_protocol.briefs import AgentBrief, Brief, RepoBrief
from airside_protocol.failures import AttemptFailed, FailureCode

_AGENT_START_SECONDS = 0.05
"""The start of the agent goes first."""


@dataclass
class Worktree:
    repo: RepoBrief
    path: Path
    branch: str
    objects: Path
    """The object folder that the worktree borrows, and that its sandbox must show."""
    record: Record
    install: str | None = None
    """The command that installs its dependencies, if that is left to the agent."""

    @property
    def cwd(self) -> Path:
        """Where the agent, the setup and the checks work."""
        return self.path / (self.repo.folder or "")


@dataclass
class Worktrees:
    folder: SessionFolder
    trees: list[Worktree] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What members should know about how the worktrees were made."""

    @property
    def cwd(self) -> Path:
        return self.trees[0].cwd if len(self.trees) == 1 else self.folder.work

    @property
    def guidance(self) -> str:
        lines = []
        for tree in self.trees:
            lines.append(f"{tree.repo.name} is checked out in {tree.path}, on the branch {tree.branch}.")
            if tree.repo.folder:
                lines.append(f"Work in its folder {tree.cwd}, where its setup and checks run.")
            if tree.record.set_up:
                lines.append(f"`{tree.record.set_up}` has been run there already.")
            if tree.install:
                lines.append(f"Its dependencies may not be installed yet. `{tree.install}` installs them.")
            if tree.record.target:
                lines.append(f"The work is meant for `{tree.record.target}`, which is up to date there for merging.")
            if tree.record.sparse:
                lines.append("It is a sparse checkout: `git sparse-checkout add` brings in more of it.")
            if tree.record.withdrawn and not tree.repo.path:
                lines.append(rewinds.advice(tree.record, tree.record.withdrawn))
            if tree.record.snapshot:
                lines.append(f"Commit {tree.record.snapshot[:10]} is a member's uncommitted work: do not amend it.")
        if lines:
            lines.append("Stay on the branch and do not push: Airside commits what you leave and delivers it.")
        return "\n".join(lines)

    def listed_variables(self) -> dict[str, str]:
        """What the `.env` files that were copied in define, so that their secrets can be masked."""
        variables: dict[str, str] = {}
        for tree in self.trees:
            for name in tree.record.copied:
                if ".env" in Path(name).name and (file := Path(tree.repo.path or "", name)).is_file():
                    text = io.StringIO(file.read_text(encoding="utf-8-sig", errors="replace"))
                    variables |= {key: value for key, value in dotenv_values(stream=text).items() if value}
        return variables

    @contextlib.asynccontextmanager
    async def ready_to_save(self) -> AsyncIterator[None]:
        async def stand_by(record: Record) -> None:
            await asyncio.sleep(_AGENT_START_SECONDS)
            await inside.stand_by(self.folder, record)

        waiting = [asyncio.create_task(stand_by(tree.record)) for tree in self.trees]
        try:
            yield
        finally:
            for task in waiting:
                task.cancel()
            await asyncio.gather(*waiting, return_exceptions=True)


async def prepare(brief: Brief) -> Worktrees:
    folder = SessionFolder(brief.session_id)
    worktrees = Worktrees(folder)
    try:
        async with lock(folder.root):
            folder.create()
            for repo in brief.repos:
                worktrees.trees.append(await _prepare_one(brief, repo, folder, worktrees.notes))
    except OSError as error:
        code: FailureCode = "disk_full" if error.errno == errno.ENOSPC else "prepare_failed"
        raise AttemptFailed(code, f"The worktree could not be prepared: {error}") from error
    return worktrees


async def starting_record(repo: RepoBrief) -> Record:
    """Describe where a new session on this repository would start now. No worktree is made."""
    origin, agent = origin_of(repo), AgentBrief(name="Airside", runtime="")
    brief = Brief(
        task_id="", attempt=0, session_id="", workspace="", title="", agent=agent, instructions="", context="",
        prompts=[],
    )  # fmt: skip
    refs = await origin.look()
    async with shared_packs(origin.mirror, refs):  # packed now, so that the next session need not wait for it
        pass
    point = StartingPoint(brief, repo, file_name(repo.name), origin, refs, [])
    await point.apply_settings()
    record = await point.first()
    record.asked, record.copied, record.sparse = repo, point.withheld, await origin.sparse()
    mirrors.keep_start(origin, record)
    record.large_files = await large_files.uses_large_files(origin, record.head)
    return record


async def check_out_start(record: Record, folder: SessionFolder) -> Worktrees:
    """Make a worktree in `folder` as the record's session found it, with none of the agent's commits."""
    origin, path, notes = origin_of(record.repo), folder.work / record.name, list[str]()
    record = record.model_copy(update={"head": record.start, "set_up": None, "made": []})
    folder.create()
    await create_worktree(origin, record, path, notes)
    if isinstance(origin, Checkout) and record.copied:
        await asyncio.to_thread(_copy_in, origin.path, path, record.copied, notes)
    folder.save(record)
    return Worktrees(folder, [_worktree(folder, record)], notes)


def _worktree(folder: SessionFolder, record: Record) -> Worktree:
    """Describe the record's worktree, provided that the folder to work in is there."""
    tree = Worktree(record.repo, folder.work / record.name, record.branch, borrowed_objects(record), record)
    cwd, root = Path(os.path.realpath(tree.cwd)), tree.path.resolve()
    if not cwd.is_relative_to(root) or cwd.is_relative_to(root / ".git"):
        fault = "leads outside the repository's files"
    elif not cwd.is_dir():
        fault = "is not in the sparse checkout" if record.sparse else f"does not exist on {record.branch}"
    else:
        return tree
    remedy = f"Change it in airside.toml, or with `airside repo edit {shlex.quote(record.repo.name)} --folder DIR`."
    raise AttemptFailed("prepare_failed", f"The folder {record.repo.folder} of {record.repo.name} {fault}. {remedy}")


async def _prepare_one(brief: Brief, repo: RepoBrief, folder: SessionFolder, notes: list[str]) -> Worktree:
    origin = origin_of(repo)
    records = folder.records()
    former = next((record for record in records if record.repo.id == repo.id), None)
    name = former.name if former else file_name(repo.name)
    if not former and any(record.name.casefold() == name.casefold() for record in records):
        name = f"{name}-{len(records) + 1}"
    others = [record for record in records if record is not former and mirror_path(record.repo) == origin.mirror.cwd]
    if any(record.branch == repo.branch for record in others):  # two folders of one repository
        repo = repo.model_copy(update={"branch": f"{repo.branch}-{name}"})
    path = folder.work / name

    if former:
        await relocate(folder, former, repo)
        former.private = brief.private
    is_folder = path.is_dir() and not path.is_symlink()
    if former and is_folder and former.unsaved:
        await deliver_one(folder, former, Handover())
    reusable = is_folder and (path / ".git/HEAD").exists()
    if isinstance(origin, Checkout) and not (former or repo.base_branch or repo.start_from):
        refs = await origin.survey()
    else:
        refs = await origin.look()
    point = StartingPoint(brief, repo, name, origin, refs, notes)
    await point.apply_settings(former)
    copied = point.withheld
    if former and reusable:
        # Work that could not be saved must not be checked out over.
        record = former.model_copy() if former.unsaved else await point.continued(former)
        await refresh(folder, origin, refs, record, former)
    else:
        if former and (await origin.mirror.offline.attempt("rev-list", "-1", former.head, former.start)).returncode:
            former = None  # cleaned up here, and its branch was deleted
        record = await (point.continued(former) if former else point.first())
        record.large_files = await large_files.uses_large_files(origin, record.head)
        record.set_up, record.made = None, []
        record.stray, record.copied = False, copied
        if path.exists() or path.is_symlink():
            aside = path.rename(path.with_name(f"{name}.{time.time_ns()}"))
            notes.append(f"{path} was not a usable worktree. Its files were moved to {aside}.")
        try:
            await create_worktree(origin, record, path, notes, refs)
        except BaseException:
            await asyncio.to_thread(shutil.rmtree, path, ignore_errors=True)
            raise
        left_out.put_back(folder, record)

    if isinstance(origin, Checkout) and copied:
        await asyncio.to_thread(_copy_in, origin.path, path, copied, notes)
    if unlisted := set(record.copied) - set(copied):  # still withheld, unless the member has committed them since
        literal = origin.mirror.using(GIT_LITERAL_PATHSPECS="1")
        unlisted -= set(await literal.paths("ls-tree", "--name-only", record.target_tip, "--", *unlisted))
    if isinstance(origin, Checkout):
        mirrors.shed_soon(origin)
    record.private = brief.private
    record.repo, record.asked, record.copied = point.repo, repo, sorted({*unlisted, *copied})
    try:
        tree = _worktree(folder, record)
        record.unsaved = record.at_work = True
    finally:
        folder.save(record)
    return tree


def _copy_in(checkout: Path, worktree: Path, paths: list[str], notes: list[str]) -> None:
    outside = [path for path in paths if not (checkout / path).resolve().is_relative_to(checkout.resolve())]
    if outside:
        notes.append(f"Not copied, because they link to outside the repository: {listed(outside)}.")
    for path in set(paths) - set(outside):
        copy_if_newer(checkout / path, worktree, path)

"""Runs a setup once, in a sandbox and a checkout of its own, and keeps what it made."""

import asyncio
import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from airside_daemon import disk
from airside_daemon.environments import secrets
from airside_daemon.environments.inputs import Inputs, Watch
from airside_daemon.environments.recipes import Recipe
from airside_daemon.environments.shelf import Environment, Manifest, Shelf
from airside_daemon.masking import Masker
from airside_daemon.sandbox import Outcome, Sandbox, caches
from airside_daemon.sandbox.layers import Layers
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.sandbox.view import user_home
from airside_daemon.worktrees import SessionFolder, Worktrees
from airside_daemon.worktrees.git import listed
from airside_daemon.worktrees.preparation import check_out_start
from airside_protocol.limits import MIB
from airside_protocol.wire import AttemptId

_OUTPUT_CHARACTERS = 4000
_SMALL_FILES, _SMALL_BYTES = 200, MIB
_CACHE_SECONDS = 30 * 86_400
"""After this long the caches start afresh, since nothing else ever trims them."""
_YEAR_SECONDS = 365 * 86_400


async def build(
    recipe: Recipe, shelf: Shelf, sandbox: Sandbox, on_refusal: Callable[[str], None] = lambda _: None
) -> Environment:
    """Make a new environment on a shelf that the caller has locked. A setup that fails gives one that says why."""
    folder = SessionFolder(os.urandom(6).hex(), shelf.path)
    try:
        worktrees = await check_out_start(recipe.record, folder)
        worktree = worktrees.trees[0].path
        caches_since = await _fill_caches(folder, recipe, shelf, sandbox)
        hidden = await secrets.not_in_source(recipe.secrets, worktree)
        watch = await asyncio.to_thread(Watch, worktree)
        refused: list[str] = []
        outcome = await _run(recipe, worktrees, sandbox, refused.append)
        for host in refused:
            on_refusal(host)
        await asyncio.to_thread(watch.finish)
        environment = Environment(folder, await _describe(recipe, watch, outcome, caches_since))
        environment.manifest.was_refused = bool(refused)
        await _seal(environment, watch.made, hidden)
        environment.save()
    except BaseException:
        await disk.remove(folder.root)
        raise
    return environment


async def _fill_caches(folder: SessionFolder, recipe: Recipe, shelf: Shelf, sandbox: Sandbox) -> float:
    """Start from the last environment's caches, above the owner's. Returns when those were begun."""
    since, last = time.time(), shelf.newest_sound()
    if last and since - last.manifest.caches_since < _CACHE_SECONDS:
        since = last.manifest.caches_since
        for place in caches.PLACES:
            if cache := last.cache(place):
                await disk.clone(cache, clear_way(folder.home, place))
    if recipe.for_owner and await sandbox.has_layers():
        layers = Layers()
        for place, cache in caches.of_owner().items():
            layers.add(folder.root, user_home() / place, [cache], own=clear_way(folder.home, place))
        layers.save(folder.root)
    return since


async def _run(recipe: Recipe, worktrees: Worktrees, sandbox: Sandbox, on_refusal: Callable[[str], None]) -> Outcome:
    variables = recipe.secrets if recipe.is_reviewed else {}
    launcher = sandbox.launcher(
        worktrees, AttemptId(task_id="setup", attempt=0), env=variables, allowed_hosts=recipe.record.repo.allowed_hosts
    )
    launcher.on_refusal = on_refusal
    try:
        return await launcher.shell(recipe.command)
    finally:
        await launcher.close()


async def _describe(recipe: Recipe, watch: Watch, outcome: Outcome, caches_since: float) -> Manifest:
    record, inputs = recipe.record, watch.inputs
    # A usual install that only filled caches cannot go stale, and one whose reads are unknown has its lock files.
    if recipe.is_usual and (inputs.everything or not watch.made):
        inputs = Inputs()
    manifest = Manifest(
        key=recipe.key,
        commit=record.start,
        inputs=inputs,
        fingerprint=await inputs.fingerprint(record),
        copied_fingerprint=inputs.copied_fingerprint(record),
        is_reviewed=recipe.is_reviewed,
        worktree_name=record.name,
        built_at=time.time(),
        caches_since=caches_since,
        seconds=outcome.seconds,
        allowed_hosts=record.repo.allowed_hosts or [],
    )
    if outcome.exit_code:
        masker = Masker(form for value in recipe.secrets.values() for form in secrets.spellings(value))
        manifest.failure = f"exited with {outcome.exit_code}:\n{masker.text(outcome.output)[-_OUTPUT_CHARACTERS:]}"
    if watch.edited:
        manifest.notes.append(f"The setup's edits to {listed(watch.edited)} are not carried into the worktree.")
    return manifest


async def _seal(environment: Environment, made: list[str], hidden: dict[str, list[str]]) -> None:
    """Leave only what sessions are given, and note which of those files must be rewritten for each."""
    folder, manifest = environment.folder, environment.manifest
    kept = [] if manifest.failure else [folder.work, folder.home]
    for path in [environment.worktree / ".git", *folder.root.iterdir()]:
        if path not in kept:
            await disk.remove(path)
    if manifest.failure:
        return
    manifest.notes += await secrets.remove_files_holding(hidden, folder.root)
    await asyncio.to_thread(_sort_by_size, environment, made)
    await asyncio.to_thread(_postdate_go_cache, environment)
    searched = [folder.work, environment.small_products, *_outside_caches(folder.home)]
    files = await disk.files_holding([str(folder.root)], *searched, text_only=True)
    links = await asyncio.to_thread(_links_into, folder.root, searched)
    manifest.naming_their_place = [str(path.relative_to(folder.root)) for path in (*files, *links)]


def _everything_in(path: Path) -> Iterator[Path]:
    yield path
    if not path.is_symlink():
        for folder, folders, files in os.walk(path):
            yield from (Path(folder, name) for name in (*folders, *files))


def _sort_by_size(environment: Environment, made: list[str]) -> None:
    """Small products are copied. A source folder with a shared one in it cannot be renamed in one step."""
    environment.small_products.mkdir()
    for name in made:
        path = environment.worktree / name
        if not os.path.lexists(path):
            continue  # it held a secret
        sizes = [each.lstat().st_size for each in itertools.islice(_everything_in(path), _SMALL_FILES + 1)]
        if len(sizes) > _SMALL_FILES or sum(sizes) > _SMALL_BYTES:
            environment.manifest.large.append(name)
            continue
        environment.manifest.small.append(name)
        shutil.move(path, clear_way(environment.small_products, name))
        with contextlib.suppress(OSError):
            for parent in list(Path(name).parents)[:-1]:
                (environment.worktree / parent).rmdir()


def _postdate_go_cache(environment: Environment) -> None:
    """Go touches each cached file that is an hour old when it reads it, which would copy it into the session."""
    if cache := environment.cache(caches.GO_BUILD):
        later = time.time() + _YEAR_SECONDS
        for path in _everything_in(cache):
            os.utime(path, (later, later), follow_symlinks=False)


def _outside_caches(folder: Path, place: Path = Path()) -> Iterator[Path]:
    """Yield the topmost paths of a home that hold no cache, and are no links."""
    for path in (folder / place).iterdir():
        inner = place / path.name
        if path.is_symlink() or str(inner) in caches.PLACES:
            continue
        if path.is_dir() and any(cache.startswith(f"{inner}/") for cache in caches.PLACES):
            yield from _outside_caches(folder, inner)
        else:
            yield path


def _links_into(root: Path, searched: list[Path]) -> list[Path]:
    links = (path for top in searched for path in _everything_in(top) if path.is_symlink())
    return [link for link in links if link.readlink().is_relative_to(root)]

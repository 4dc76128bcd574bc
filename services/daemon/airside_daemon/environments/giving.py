"""Gives a session its own view of an environment: by layers where the sandbox has them, or else by copies."""

import asyncio
import contextlib
import os
import re
import shutil
import time
from pathlib import Path
from typing import Self

from pydantic import Field

from airside_daemon import disk
from airside_daemon.environments.shelf import Environment
from airside_daemon.sandbox import caches
from airside_daemon.sandbox.layers import Layers
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.sandbox.view import user_home
from airside_daemon.worktrees import SessionFolder, Worktree
from airside_protocol.wire import Message


class Given(Message):
    """What one worktree was given."""

    environment: Path | None = None
    products: list[str] = Field(default_factory=list)
    is_layered: bool = False

    @staticmethod
    def _file(folder: SessionFolder, tree: Worktree) -> Path:
        return Layers.folder(folder.root) / f"{tree.record.name}.given"

    @classmethod
    def load(cls, folder: SessionFolder, tree: Worktree) -> Self:
        with contextlib.suppress(FileNotFoundError, ValueError):
            return cls.model_validate_json(cls._file(folder, tree).read_bytes())
        return cls()

    def save(self, folder: SessionFolder, tree: Worktree) -> None:
        self._file(folder, tree).parent.mkdir(exist_ok=True)
        self._file(folder, tree).write_text(self.model_dump_json(), encoding="utf-8")


def _is_reachable(tree: Worktree, name: str) -> bool:
    """Whether the folder that holds this path is there, with no link on the way."""
    parent = (tree.path / name).parent
    return parent.is_dir() and parent.resolve() == parent


def present(tree: Worktree, names: list[str]) -> list[str]:
    return [name for name in names if _is_reachable(tree, name) and os.path.lexists(tree.path / name)]


def set_aside(folder: SessionFolder, tree: Worktree, names: list[str]) -> Path:
    """Move these out of the worktree, since the agent may have put files of its own in them. Returns where to."""
    aside = f"replaced-{time.time_ns()}"
    for name in names:
        (tree.path / name).rename(clear_way(folder.tmp, f"{aside}/{name}"))
    return folder.tmp / aside


async def give(environment: Environment, folder: SessionFolder, tree: Worktree, *, layered: bool) -> Given:
    """Put into the worktree and the home what layers will not show. Nothing of the same name may be in the way."""
    made = environment.manifest
    large, small = ([name for name in names if _is_reachable(tree, name)] for names in (made.large, made.small))
    given = Given(environment=environment.folder.root, products=[*large, *small], is_layered=layered)
    given.save(folder, tree)  # first, so that copies that are cut short never pass for the agent's work
    if not layered:
        for name in large:
            await disk.clone(environment.worktree / name, tree.path / name)
        await _merge(environment.folder.home, folder.home)
    await asyncio.to_thread(_copy_small, environment, tree, small)
    await asyncio.to_thread(_relocate, environment, folder, tree, given.products)
    return given


async def _merge(source: Path, destination: Path) -> None:
    """Clone what the destination lacks."""
    for path in source.iterdir():
        twin = destination / path.name
        if not os.path.lexists(twin):
            await disk.clone(path, twin)
        elif all(each.is_dir() and not each.is_symlink() for each in (path, twin)) and os.access(twin, os.W_OK):
            await _merge(path, twin)


def _copy_small(environment: Environment, tree: Worktree, names: list[str]) -> None:
    for name in names:
        source = environment.small_products / name
        if source.is_symlink() or source.is_file():
            shutil.copy2(source, tree.path / name, follow_symlinks=False)
        elif source.is_dir():
            with contextlib.suppress(shutil.Error):  # raised at the end, for sockets and pipes
                shutil.copytree(source, tree.path / name, symlinks=True)


def _relocate(environment: Environment, folder: SessionFolder, tree: Worktree, products: list[str]) -> None:
    """Rewrite the paths in scripts, `.pth` files and links, so that they lead to the session's own worktree."""
    places = {
        environment.worktree: tree.path,
        environment.small_products: tree.path,
        environment.folder.home: folder.home,
    }
    paths = {bytes(old): bytes(new) for old, new in places.items()}
    pattern = re.compile(b"|".join(map(re.escape, paths)))

    def relocated(content: bytes) -> bytes:
        return pattern.sub(lambda match: paths[match[0]], content)

    for name in environment.manifest.naming_their_place:
        source = environment.folder.root / name
        old = next((old for old in places if source.is_relative_to(old)), None)
        if old is None or (places[old] == tree.path and not any(source.is_relative_to(old / p) for p in products)):
            continue
        destination = clear_way(places[old], source.relative_to(old))
        destination.unlink(missing_ok=True)
        if source.is_symlink():
            destination.symlink_to(os.fsdecode(relocated(bytes(source.readlink()))))
        else:
            destination.write_bytes(relocated(source.read_bytes()))
            shutil.copystat(source, destination)


def keep_from_git(tree: Worktree, products: list[str]) -> None:
    """List the products where git finds what to ignore, so that the agent's `git add --all` passes them over."""
    if not products or (tree.path / ".git").is_symlink():
        return
    file = clear_way(tree.path, ".git/info/exclude")
    lines = file.read_bytes().splitlines() if file.is_file() else []
    wanted = [os.fsencode("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name)) for name in products]
    if missing := [line for line in wanted if line not in lines]:
        file.unlink(missing_ok=True)
        file.write_bytes(b"\n".join([*lines, *missing, b""]))


def layers_for(
    folder: SessionFolder, shown: list[tuple[Worktree, Environment]], homes: list[Environment], *, for_owner: bool
) -> Layers:
    """Describe the session's layers: each worktree above its environment, and the home above `homes` and the caches."""
    layers, root = Layers(), folder.root
    for tree, environment in shown:
        layers.add(root, tree.path, [environment.worktree] if environment.manifest.large else [], own=tree.path)
        layers.links[environment.worktree] = tree.path
    layers.add(root, user_home(), [environment.folder.home for environment in homes], own=folder.home)
    for place, cache in caches.of_owner().items() if for_owner else ():
        filled = filter(None, (environment.cache(place) for environment in homes))
        layers.add(root, user_home() / place, [cache, *filled])
    return layers

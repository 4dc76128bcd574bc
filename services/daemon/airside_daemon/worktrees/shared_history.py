"""The history that every session may read, as packs of exactly what the member's branches and tags reach.

A mirror holds more: other sessions' work, dropped stashes, purged commits. So no sandbox sees it, and these packs are
lent instead. Each layer adds to those below it. When a ref is rewound or deleted, the first layer that holds
something no longer reached goes, with those above it. Old history lies lowest, so that this is seldom much.
"""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from pydantic import Field, ValidationError

from airside_daemon.worktrees import packs
from airside_daemon.worktrees.folder import lock_across_daemons
from airside_daemon.worktrees.git import lines, write_whole
from airside_daemon.worktrees.mirror_git import Mirror
from airside_daemon.worktrees.refs import REMOTES, TAGS, Refs
from airside_protocol.wire import Message

_MOST_LAYERS = 16
_UNSETTLED_COMMITS = 20
"""So many of the newest commits on the default branch are expected to be amended or rebased."""


class _Layer(Message):
    tips: set[str]
    files: list[str]


class _Stack(Message):
    layers: list[_Layer] = Field(default_factory=list)
    tips: set[str] = Field(default_factory=set)
    """The layers hold exactly what these reach."""
    shallow: str = ""


@contextlib.asynccontextmanager
async def shared_packs(mirror: Mirror, refs: Refs) -> AsyncIterator[list[Path]]:
    """Bring the layers in line with `refs`, and keep their files in place until the block ends."""
    folder = mirror.cwd / "layers"
    folder.mkdir(exist_ok=True)
    async with lock_across_daemons(folder):
        stack, tips = _load(folder, mirror.shallow), set(refs.members().values())
        if stack.tips != tips:
            stack.layers, stack.tips = await _extended(mirror, refs, stack.layers, folder), tips
            write_whole(folder / "stack.json", stack.model_dump_json().encode())
            used = {"stack.json", *(name for layer in stack.layers for name in layer.files)}
            for file in folder.iterdir():
                if file.name not in used:
                    file.unlink()
        yield [folder / name for layer in stack.layers for name in layer.files]


def _load(folder: Path, shallow: str) -> _Stack:
    with contextlib.suppress(FileNotFoundError, ValidationError):
        stack = _Stack.model_validate_json((folder / "stack.json").read_bytes())
        if stack.shallow == shallow and all((folder / name).exists() for each in stack.layers for name in each.files):
            return stack
    return _Stack(shallow=shallow)


async def _extended(mirror: Mirror, refs: Refs, former: list[_Layer], folder: Path) -> list[_Layer]:
    members = refs.members()
    tips = set(members.values())
    lost = await _no_longer_reached(mirror, {tip for layer in former for tip in layer.tips}, tips)
    sound = next((index for index, layer in enumerate(former) if layer.tips & lost), len(former))
    layers = former[: sound if sound < _MOST_LAYERS else 1]
    stages = [tips]
    if not former:  # what was cloned is most often one pack, which stays whole until any of it is rewound
        cloned = {tip for name, tip in members.items() if name.startswith((TAGS, REMOTES))}
        stages.insert(0, cloned | await _settled(mirror, refs))
    elif len(layers) < 2:
        stages.insert(0, {tip for name, tip in members.items() if name.startswith(TAGS)})
        if not layers:
            stages.insert(0, await _settled(mirror, refs))
    for stage in stages:
        below = {tip for layer in layers for tip in layer.tips}
        if new := stage - below:
            if below:
                revisions = [*new, *(f"^{tip}" for tip in below)]
                files = await packs.pack_reachable(mirror, revisions, folder / "pack", packs.QUICKLY)
            else:
                files = await packs.link_or_pack_reachable(mirror, new, folder / "pack")
            if files:
                layers.append(_Layer(tips=new, files=[file.name for file in files]))
    return layers


async def _settled(mirror: Mirror, refs: Refs) -> set[str]:
    """Return a commit that is unlikely to be rewritten, if the history is long enough to have one."""
    members = refs.members()
    trunk = members.get(refs.aliases.get(f"{REMOTES}origin/HEAD", "")) or refs.head
    if trunk is None or trunk not in members.values():
        return set()
    return set((await mirror("rev-list", "--first-parent", f"--skip={_UNSETTLED_COMMITS}", "-1", trunk)).split())


async def _no_longer_reached(mirror: Mirror, former: set[str], tips: set[str]) -> set[str]:
    if not (moved := former - tips):
        return set()
    kinds = await mirror.offline("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=lines(moved))
    commits = {line.split()[0] for line in kinds.splitlines() if line.endswith(" commit")}
    revisions = lines([*commits, *(f"^{tip}" for tip in tips)])
    return (moved - commits) | set((await mirror("rev-list", "--stdin", stdin=revisions)).split())

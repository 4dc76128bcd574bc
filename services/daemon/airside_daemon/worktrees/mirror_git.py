"""Git in a mirror, the daemon's private copy of a repository.

A partial clone lacks some objects, and fetches each from a *promisor* remote when it is first read. So does its mirror.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from airside_daemon.worktrees.git import Git, config_entries, config_text, is_true, write_whole

_ACCESS_SETTINGS = r"^(core\.sshcommand|(credential|http|url)\..*)$"


@dataclass(frozen=True)
class Mirror(Git):
    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path, {"GIT_DIR": str(path)}, {"include.path": str(path / "promisors")})

    @property
    def is_partial(self) -> bool:
        return (self.cwd / "promisors").exists()

    @property
    def offline(self) -> Git:
        """Git that reports a missing object instead of fetching it."""
        return Git(self.cwd, self.env)

    @property
    def shallow(self) -> str:
        """The commits at which a shallow clone's history ends."""
        file = self.cwd / "shallow"
        return file.read_text() if file.exists() else ""

    @property
    def source(self) -> Path | None:
        """The object folder of the checkout that it mirrors, while that exists."""
        link = self.cwd / "source"
        return link.resolve() if link.is_dir() else None

    async def unpack(self, pack: IO[bytes], *options: str) -> None:
        if not self.is_partial:
            await super().unpack(pack, *options)
        elif int.from_bytes(os.pread(pack.fileno(), 4, pack.tell() + 8)):
            # `--strict` demands every file that the new folders name, changed or not. `unpack-objects` fetches them.
            checks = ("index-pack", "--stdin", "--fsck-objects") if options == ("--strict",) else None
            await self(*(checks or ("unpack-objects", "-q", *options)), stdin=pack)

    async def use_promisors(self, clone: Git, settings: Mapping[str, str]) -> None:
        """Take over the clone's promisor remotes, with its own settings for reaching them."""
        names = [name for name in promisor_names(settings) if f"remote.{name}.url" in settings]
        if not names:
            return
        own = await clone.attempt("config", "-z", "--local", "--includes", "--get-regexp", _ACCESS_SETTINGS)
        entries = config_entries(own.stdout)
        for name in names:  # renamed, since `origin` is where the mirror pushes
            # With no filter given, git would note one in the mirror's own config, where `offline` would find it too.
            remote = {"url": settings[f"remote.{name}.url"], "promisor": "true", "partialclonefilter": "blob:none"}
            entries += [(f"remote.lazy-{name}.{key}", value) for key, value in remote.items()]
        write_whole(self.cwd / "promisors", config_text(entries))


def promisor_names(settings: Mapping[str, str]) -> list[str]:
    marked = (re.fullmatch(r"remote\.(.+)\.promisor", key) for key, value in settings.items() if is_true(value))
    return sorted({*(match[1] for match in marked if match), settings.get("extensions.partialclone", "")} - {""})

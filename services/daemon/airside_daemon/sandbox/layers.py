"""Copy-on-write views: a session reads shared folders, and all that it writes lands in a folder of its own."""

import contextlib
from pathlib import Path
from typing import Self

from pydantic import Field

from airside_protocol.digests import digest
from airside_protocol.wire import Message


class Layer(Message):
    target: Path
    """Where it appears in the sandbox."""
    shared: list[Path]
    """The folders that show through, lowest first. They are never written."""
    own: Path
    """Takes all that is written."""
    scratch: Path
    """An empty folder that the kernel needs, on the same file system as `own`."""


class Layers(Message):
    """What every sandbox of one session is given. It is kept in the session's folder, out of the agent's reach."""

    layers: list[Layer] = Field(default_factory=list)
    links: dict[Path, Path] = Field(default_factory=dict)
    """Paths that lead elsewhere in the sandbox, for programs that were built at another path."""

    @staticmethod
    def folder(session_root: Path) -> Path:
        return session_root / "layers"

    @classmethod
    def load(cls, session_root: Path) -> Self:
        with contextlib.suppress(FileNotFoundError):
            return cls.model_validate_json((cls.folder(session_root) / "layers.json").read_bytes())
        return cls()

    def save(self, session_root: Path) -> None:
        if self != self.load(session_root):
            draft = self.folder(session_root) / "layers.draft"
            draft.parent.mkdir(exist_ok=True)
            draft.write_text(self.model_dump_json(), encoding="utf-8")
            draft.replace(draft.with_suffix(".json"))

    def add(self, session_root: Path, target: Path, shared: list[Path], own: Path | None = None) -> None:
        """Show `shared` at `target`, if there is anything to show. By default a new folder takes the writes."""
        if shared:
            place = self.folder(session_root) / digest(str(target))[:12]
            layer = Layer(target=target, shared=shared, own=own or place / "own", scratch=place / "scratch")
            for folder in (layer.own, layer.scratch):
                folder.mkdir(parents=True, exist_ok=True)
            self.layers.append(layer)

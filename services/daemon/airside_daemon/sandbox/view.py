"""What a confined process may see of the machine."""

from dataclasses import dataclass, field
from pathlib import Path

from airside_daemon.sandbox.layers import Layers

SYSTEM = tuple(
    Path("/", name)
    for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "sys", "nix/store", "snap")
)


@dataclass(frozen=True)
class Access:
    """Paths beyond the session's own. Those that do not exist are skipped."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    """Shared with the real home, as a saved sign-in must be."""
    copy: tuple[Path, ...] = ()
    """Copied into the session's home, so that edits to them never get out."""
    live: tuple[Path, ...] = ()
    """Folders, from the session's home, that the daemon writes in while the agent works. No layer covers them."""


@dataclass(frozen=True)
class View:
    """The system's folders and these paths. Nothing else is there."""

    read: tuple[Path, ...]
    write: tuple[Path, ...]
    home: Path | None = None
    """Shown in place of the user's home folder."""
    tmp: Path | None = None
    layers: Layers = field(default_factory=Layers)
    live: tuple[Path, ...] = ()


def user_home() -> Path:
    path = Path.home()
    return path if path.parent != path else Path("/home/agent")

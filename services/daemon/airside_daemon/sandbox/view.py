"""What a confined process may see of the machine."""

from dataclasses import dataclass, field
from pathlib import Path

from airside_daemon.sandbox.layers import Layers

SYSTEM = tuple(
    Path("/", name)
    for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "etc", "opt", "sys", "nix/store", "snap")
)
ROOT_ONLY = tuple(map(Path, ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")))
"""Hidden from the agents of a daemon that runs as root. Others cannot read the secrets there anyway."""


@dataclass(frozen=True)
class Access:
    """Paths beyond the session's own. Those that do not exist are skipped."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    live: tuple[Path, ...] = ()
    """Folders, from the session's home, that the daemon writes in while the agent works. No layer covers them."""
    settings: tuple[tuple[str, str], ...] = ()
    """Names and values from the task's settings. The services whose addresses are in them stay reachable."""


@dataclass(frozen=True)
class Network:
    """The network that a confined process has. By default, the machine's own."""

    enter: tuple[str, ...] = ()
    """The command that runs a program in the task's network namespace."""
    resolver: Path | None = None
    """Shown as `/etc/resolv.conf`."""
    only_ports: tuple[int, ...] | None = None
    """Where there is no namespace, the only ports to which it may connect."""
    closed_ports: tuple[int, ...] = ()
    """Where there is no namespace, the ports to which it may not connect."""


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
    network: Network | None = None
    """With None, it has no network at all."""


def user_home() -> Path:
    path = Path.home()
    return path if path.parent != path else Path("/home/agent")

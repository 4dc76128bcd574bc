"""The Linux sandbox where namespaces are refused. It hides nothing and mounts nothing: it only forbids."""

import contextlib
import ctypes
import functools
import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from airside_chassis.home import home
from airside_daemon.sandbox import session_home
from airside_daemon.sandbox.memory_files import memory_file
from airside_daemon.sandbox.view import ROOT_ONLY, SYSTEM, View, user_home
from airside_protocol.digests import digest

NAME = "Landlock"
MOUNTS = False

_ENTRY = Path(__file__).with_name("landlock_entry.py")
_CREATE_RULESET, _ASK_VERSION = 444, 1
_OLDEST_VERSION = 3  # Linux 6.2, the first that guards a file against being emptied
_PORTS_VERSION, _SIGNALS_VERSION, _SOCKETS_VERSION = 4, 6, 9
_TEMPORARY = ("TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR")
"""`/tmp` is closed. pnpm keeps its locks under the second, and Claude Code its files under the third."""
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx")


@functools.cache
def _version() -> int:
    return int(ctypes.CDLL(None).syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_VERSION))


async def locate() -> str:
    if _version() < _OLDEST_VERSION:
        raise OSError("it needs Linux 6.2 or newer, with Landlock on")
    return sys.executable


async def has_layers() -> bool:
    return False


def lacks() -> list[str]:
    """Say in what ways it is weaker than bubblewrap on this kernel."""
    by_port = _version() >= _PORTS_VERSION
    found = {
        "Tasks share the machine's loopback, so two cannot listen on one port.": True,
        "The machine's services are closed by port, and only those that listened when the task began.": by_port,
        "An allow-list closes other ports, but not other hosts at the proxy's port.": by_port,
        "The machine's services are open, and an allow-list holds only programs that obey a proxy.": not by_port,
        "Agents can list your processes, and read and change files' modes and times.": True,
        "Agents can signal your processes.": _version() < _SIGNALS_VERSION,
        "Agents cannot use Unix sockets, not even their own.": _version() < _SOCKETS_VERSION,
        "`/tmp` is closed to programs that ignore TMPDIR, and environments are copied, not shared.": True,
    }
    return [sentence for sentence, holds in found.items() if holds]


def _around(folder: Path, hidden: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Yield rules for all of a folder but the hidden paths in it. A rule cannot have exceptions."""
    if not any(path.is_relative_to(folder) for path in hidden):
        yield "read", folder
    elif folder not in hidden:
        with contextlib.suppress(OSError):
            for child in folder.iterdir():
                if not child.is_symlink():
                    yield from _around(child, hidden)


def _rules(view: View) -> Iterator[tuple[str, Path]]:
    hidden = [home(), user_home().resolve(), *filter(Path.exists, ROOT_ONLY if os.geteuid() == 0 else ())]
    for folder in (*SYSTEM, Path("/proc"), Path("/etc/resolv.conf")):
        yield from _around(folder.resolve(), hidden)
    yield from (("read", path) for path in view.read)
    for path in filter(None, (*view.write, view.home, view.tmp)):
        # A worktree must not be swapped for a link, which the next sandbox's rule would follow.
        holds_worktrees = any(other.parent == path for other in view.write)
        yield "write, but keep its folders" if holds_worktrees else "write", path
    yield from (("write", Path("/dev", name)) for name in _DEVICES)
    yield "write, but not list", Path("/dev/shm")
    if not Path("/dev/tty0").exists() and not any(Path("/dev/pts").glob("[0-9]*")):
        yield "write", Path("/dev/pts")  # only in a container, where no person has a terminal to listen in on


def _short_name(folder: Path) -> Path:
    """Programs make sockets in TMPDIR, and a socket's path may be only 107 bytes long."""
    link = Path("/tmp", f"airside-{digest(str(folder))[:10]}")
    with contextlib.suppress(OSError):
        link.symlink_to(folder)
        for older in link.parent.glob("airside-" + "[0-9a-f]" * 10):
            if older.is_symlink() and not older.exists():
                older.unlink()
    is_ours = link.is_symlink() and link.lstat().st_uid == os.geteuid() and link.readlink() == folder
    return link if is_ours else folder


@contextlib.contextmanager
def command(
    program: str, view: View, argv: Sequence[str], env: Mapping[str, str], cwd: Path
) -> Iterator[dict[str, Any]]:
    """The arguments of a spawn. A small script confines itself, and then becomes the program."""
    session_home.link_shown_paths(view)
    tmp = str(_short_name(view.tmp) if view.tmp else cwd / ".git")
    plan = {
        "version": _version(),
        "rules": [(access, str(path)) for access, path in _rules(view)],
        "only_ports": view.network.only_ports if view.network else (),
        "closed_ports": view.network.closed_ports if view.network else (),
        "env": {**env, "HOME": str(view.home or tmp), **dict.fromkeys(_TEMPORARY, tmp)},
    }
    with memory_file(json.dumps(plan).encode()) as descriptor:
        yield {
            "argv": [program, "-I", "-S", str(_ENTRY), str(descriptor), *argv],
            "env": {},
            "cwd": cwd,
            "pass_fds": [descriptor],
        }

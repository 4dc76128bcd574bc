"""The Linux sandbox."""

import contextlib
import ctypes
import functools
import os
import shutil
import struct
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from airside_chassis import conda
from airside_chassis.home import home
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.sandbox.view import SYSTEM, View, user_home

_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
_ROOT_ONLY = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")
_MOST_SHIMS = 1000  # bubblewrap takes 9,000 arguments

_LANDLOCK_CREATE_RULESET, _LANDLOCK_RESTRICT_SELF = 444, 446
_LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET = 1
_PR_SET_NO_NEW_PRIVS = 38
_MFD_CLOEXEC = 1


_located: dict[str | None, str] = {}


async def locate() -> str:
    path = os.environ.get("PATH")
    if path not in _located or not os.access(_located[path], os.X_OK):
        found = shutil.which("bwrap") or await conda.install("bubblewrap", ["bubblewrap 0.11.*"]) / "bin/bwrap"
        _located[path] = str(found)
    return _located[path]


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _close_abstract_sockets() -> None:
    """They belong to the shared network, so no mount hides them. Linux 6.12 can, for a thread and its children."""
    libc = _libc()
    rules = struct.pack("QQQ", 0, 0, _LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET)
    ruleset = libc.syscall(_LANDLOCK_CREATE_RULESET, rules, ctypes.c_size_t(len(rules)), 0)
    if ruleset >= 0:
        libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        libc.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)


@functools.cache
def _system() -> dict[Path, tuple[str, ...]]:
    mounts: dict[Path, tuple[str, ...]] = {Path("/dev"): ("--dev",), Path("/proc"): ("--proc",)}
    for folder in SYSTEM:
        if folder.is_symlink():
            mounts[folder] = ("--symlink", str(folder.readlink()))
        elif folder.exists():
            mounts[folder] = ("--ro-bind", str(folder))
    if not (resolver := Path("/etc/resolv.conf").resolve()).is_relative_to("/etc"):
        mounts[resolver] = ("--ro-bind-try", str(resolver))
    if os.geteuid() == 0:
        for path in filter(Path.exists, map(Path, _ROOT_ONLY)):
            mounts[path] = ("--tmpfs",) if path.is_dir() else ("--ro-bind", os.devnull)
    return mounts


def _mounts(view: View) -> Iterator[str]:
    real_home = user_home()
    mounts = {
        **_system(),
        Path("/tmp"): ("--bind", str(view.tmp)) if view.tmp else ("--tmpfs",),
        Path("/var/tmp"): ("--dir",),
        real_home: ("--bind", str(view.home)) if view.home else ("--tmpfs",),
        home(): ("--tmpfs",),
        **{path: ("--ro-bind", str(path)) for path in view.read if path.exists()},
        **{path: ("--bind", str(path)) for path in view.write if path.exists()},
    }
    above: list[Path] = []
    for path in sorted(mounts, key=lambda path: path.parts):
        while above and path.parts[: len(above[-1].parts)] != above[-1].parts:
            above.pop()
        if above and mounts[above[-1]][0] == "--bind" and mounts[above[-1]][1] != str(above[-1]):
            # The mount point is made in a folder that the agent writes, where it could have left a link.
            clear_way(Path(mounts[above[-1]][1]), path.relative_to(above[-1]))
        elif above and mounts[above[-1]][0].endswith("bind"):
            yield from (*mounts[path], str(path.resolve()))  # bubblewrap cannot mount on a link
            continue
        above.append(path)
        yield from (*mounts[path], str(path))


def _writable_shims(view: View) -> Iterator[str]:
    """pyenv and its kin rewrite their shims after `pip install`, and fail the install if they cannot."""
    for index, folder in enumerate(map(Path, dict.fromkeys(os.get_exec_path()))):
        if folder.name == "shims" and folder.is_dir() and any(map(folder.is_relative_to, view.read)):
            names = [name for name in os.listdir(folder) if not name.startswith(".")]  # noqa: PTH208
            if 0 < len(names) <= _MOST_SHIMS:
                yield from ("--ro-bind", str(folder), f"/run/shims/{index}", "--tmpfs", str(folder))
                for name in names:
                    yield from ("--symlink", f"/run/shims/{index}/{name}", f"{folder}/{name}")


@contextlib.contextmanager
def command(
    program: str, view: View, argv: Sequence[str], env: Mapping[str, str], cwd: Path
) -> Iterator[dict[str, Any]]:
    """The arguments of a spawn. Variables go by a file: out of `ps`, and with no effect on bubblewrap itself."""
    options = [*_ISOLATION, *_mounts(view), *(_writable_shims(view) if view.home else ()), "--chdir", str(cwd)]
    for name, value in env.items():
        options += ["--setenv", name, value]
    if any("\0" in option for option in options):
        raise ValueError("embedded null byte")
    # Python builds for old systems, such as conda-forge's, lack `os.memfd_create`.
    with os.fdopen(_libc().memfd_create(b"sandbox", _MFD_CLOEXEC), "w+b") as file:
        file.write(os.fsencode("\0".join(options) + "\0"))
        file.seek(0)
        yield {
            "argv": [program, "--args", str(file.fileno()), "--", *argv],
            "env": {},
            "pass_fds": [file.fileno()],
            "restrict_thread": _close_abstract_sockets,
        }

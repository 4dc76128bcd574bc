"""The Linux sandbox."""

import contextlib
import functools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from airside_chassis import conda
from airside_chassis.home import home
from airside_daemon import processes
from airside_daemon.sandbox.layers import Layer, Layers
from airside_daemon.sandbox.memory_files import memory_file
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.sandbox.view import ROOT_ONLY, SYSTEM, View, user_home
from airside_protocol.problems import Problem

NAME = "bubblewrap"
MOUNTS = True

_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
_MOST_SHIMS = 1000  # bubblewrap takes 9,000 arguments

_located: dict[str | None, str] = {}


async def locate() -> str:
    """Return the system's bubblewrap, or ours where there is none or where only ours has overlays."""
    path = os.environ.get("PATH")
    if path not in _located or not os.access(_located[path], os.X_OK):
        nsenter()
        found = shutil.which("bwrap") or await _install_if_it_can_work()
        usage = await processes.run([found, "--help"], env={})
        if usage.returncode == 0 and b"--overlay" not in usage.stdout:
            with contextlib.suppress(Problem):
                if await _mounts_overlays(ours := await _install()):
                    found = ours
        _located[path] = found
    return _located[path]


def nsenter() -> str:
    """Return the program that starts bubblewrap in a task's network."""
    if not (found := shutil.which("nsenter", path=f"{os.defpath}:{os.environ.get('PATH', '')}")):
        raise OSError("it needs nsenter, from util-linux")
    return found


async def _install_if_it_can_work() -> str:
    """Spare each new container the download, where namespaces are refused anyway."""
    if unshare := shutil.which("unshare"):
        as_user = ["--map-root-user"] if os.geteuid() else []
        tried = await processes.run([unshare, *as_user, "--mount", "true"], env={"PATH": os.defpath})
        if tried.returncode:
            raise OSError(f"namespaces are refused ({tried.stderr.decode(errors='replace').strip()})")
    return await _install()


async def _install() -> str:
    return str(await conda.install("bubblewrap", ["bubblewrap 0.11.*"]) / "bin/bwrap")


def lacks() -> list[str]:
    return []


async def has_layers() -> bool:
    return await _mounts_overlays(await locate())


async def _mounts_overlays(program: str) -> bool:
    """Try one in the Airside home. It is mounted twice, since a session's last sandbox may still be going down."""
    with tempfile.TemporaryDirectory(dir=home()) as root:
        layers = Layers()
        layers.add(Path(root), Path(root, "shared"), [Path(root, "shared")])
        layer = layers.layers[0]
        layer.target.mkdir()
        mount = (*_overlay(layer), str(layer.target))
        argv = [program, *_ISOLATION, "--dev-bind", "/", "/", *mount, *mount, "mkdir", str(layer.target / "written")]
        return (await processes.run(argv, env={"PATH": os.defpath})).returncode == 0


def _overlay(layer: Layer) -> tuple[str, ...]:
    sources = (word for folder in layer.shared for word in ("--overlay-src", str(folder)))
    return (*sources, "--overlay", str(layer.own), str(layer.scratch))


@functools.cache
def _system() -> dict[Path, tuple[str, ...]]:
    mounts: dict[Path, tuple[str, ...]] = {Path("/dev"): ("--dev",), Path("/proc"): ("--proc",)}
    for folder in SYSTEM:
        if folder.is_symlink():
            mounts[folder] = ("--symlink", str(folder.readlink()))
        elif folder.exists():
            mounts[folder] = ("--ro-bind", str(folder))
    if os.geteuid() == 0:
        for path in filter(Path.exists, ROOT_ONLY):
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
        **{path: ("--symlink", str(target)) for path, target in view.layers.links.items()},
    }
    if view.network and view.network.resolver and (resolver := Path("/etc/resolv.conf").resolve()).exists():
        mounts[resolver] = ("--ro-bind", str(view.network.resolver))
    layers = {layer.target: layer for layer in view.layers.layers if all(map(Path.is_dir, layer.shared))}
    mounts |= {path: _overlay(layer) for path, layer in layers.items()}
    if view.home and real_home in layers:
        for name in view.live:
            _make_mount_point(view.home, name, is_file=False)
            mounts[real_home / name] = ("--bind", str(view.home / name))
    above: list[Path] = []
    for path in sorted(mounts, key=lambda path: path.parts):
        while above and path.parts[: len(above[-1].parts)] != above[-1].parts:
            above.pop()
        outer = above[-1] if above else None
        if outer in layers:
            _make_mount_point(layers[outer].own, path.relative_to(outer), is_file=path.is_file())
        elif outer and mounts[outer][0] == "--bind" and mounts[outer][1] != str(outer):
            _make_mount_point(Path(mounts[outer][1]), path.relative_to(outer), is_file=path.is_file())
        elif outer and mounts[outer][0].endswith("bind"):
            if path.exists():  # or else there is no place for it in a folder that is not ours to write
                yield from (*mounts[path], str(path.resolve()))  # bubblewrap cannot mount on a link
                above.append(path)
            continue
        above.append(path)
        yield from (*mounts[path], str(path))


def _make_mount_point(root: Path, relative: Path, *, is_file: bool) -> None:
    """Make it in a folder that the agent writes, where a link of its own or of a lower layer could lead outside."""
    path = clear_way(root, relative)
    if not (path.is_dir() or (is_file and path.is_file())):
        path.unlink(missing_ok=True)
        path.touch() if is_file else path.mkdir()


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
    if view.network is None:
        options.append("--unshare-net")
    for name, value in env.items():
        options += ["--setenv", name, value]
    if any("\0" in option for option in options):
        raise ValueError("embedded null byte")
    with memory_file(os.fsencode("\0".join(options) + "\0")) as descriptor:
        yield {
            "argv": [*(view.network.enter if view.network else ()), program, "--args", str(descriptor), "--", *argv],
            "env": {},
            "pass_fds": [descriptor],
        }

"""Finds the installations behind the programs on PATH, so that they work while the home folder is hidden."""

import contextlib
import functools
import importlib.util
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from airside_chassis.home import home
from airside_daemon.sandbox.view import SYSTEM, user_home

# Programs reached through shims, and libraries that lie apart from their programs. None holds credentials.
_MANAGED = (
    ".pyenv", ".rbenv", ".nodenv", ".goenv", ".asdf", ".tool-versions", ".nvm", ".volta", ".sdkman/candidates",
    ".rustup", ".ghcup", ".local/lib", ".local/share/mise", ".local/share/uv/python",
)  # fmt: skip
_INSTALLATION_SIGNS = ("pyvenv.cfg", "conda-meta", "Cellar", "include/node", "pkg/tool", "lib/modules", "lib/rustlib")
_OWN_PACKAGES = ("airside_daemon", "airside_protocol", "airside_chassis", "airside_client", "airside_cli")


def _in_system(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in SYSTEM)


def _behind_folder(folder: Path) -> Iterator[Path]:
    """A folder of programs, with what they need from beside it."""
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
        return
    yield folder
    prefix = folder.parent
    if folder.name != "bin":
        return
    if any((prefix / sign).exists() for sign in _INSTALLATION_SIGNS):
        yield prefix
    else:
        yield from (prefix / name for name in ("lib", "lib64", "libexec", "include"))
    if (prefix / "pyvenv.cfg").exists():
        yield from _behind_links(folder / "python")


def _behind_links(program: Path) -> Iterator[Path]:
    """Every step of a chain of symbolic links must be visible, not only its end."""
    for _ in range(16):
        if not program.is_symlink():
            return
        target = Path(os.path.normpath(program.parent / program.readlink()))
        if target.parent != program.parent and not _in_system(target):
            yield target
            if "node_modules" in target.parts or target.parent.name == "bin":
                yield from _behind_folder(target.parent)
        program = target


def _safe(paths: Iterable[Path]) -> tuple[Path, ...]:
    """Without those that would uncover a whole home or temporary folder, or that another one covers."""
    airside = home()
    private = (user_home().resolve(), user_home().resolve() / ".local/share", airside, Path(tempfile.gettempdir()))
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if _in_system(path) or (kept and path.is_relative_to(kept[-1])) or not os.path.exists(path):  # noqa: PTH110
            continue
        real = path.resolve()
        if not any(folder.is_relative_to(real) for folder in private) and not real.is_relative_to(airside):
            kept.append(path)
    return tuple(kept)


def _own_python() -> Iterator[Path]:
    yield from (Path(sys.prefix), Path(sys.base_prefix), *_behind_links(Path(sys.executable)))
    for name in _OWN_PACKAGES:
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            yield Path(spec.origin).parents[1]  # Python lists the folder that holds a package


@functools.lru_cache(maxsize=32)
def _find(folders: tuple[Path, ...], program: Path | None, _changed: object) -> tuple[Path, ...]:
    found = [*_own_python(), *(user_home() / name for name in _MANAGED)]
    for folder in folders:
        with contextlib.suppress(OSError):
            found += _behind_folder(folder)
            if not folder.is_relative_to("/usr") or folder.is_relative_to("/usr/local"):
                for entry in folder.resolve().iterdir():
                    found += _behind_links(entry)
    if program:
        real = program.resolve()
        found += [program, *_behind_links(program), *_behind_folder(program.parent), *_behind_folder(real.parent)]
        with contextlib.suppress(OSError), real.open("rb") as file:
            if (line := file.readline(512)).startswith(b"#!/"):
                interpreter = Path(os.fsdecode(line[2:].split()[0]))
                found += [*_behind_folder(interpreter.parent), *_behind_links(interpreter)]
    return _safe(found)


def toolchains(program: Path | None = None) -> tuple[Path, ...]:
    """By the daemon's own PATH: one that came from the server must not be able to uncover a folder."""
    changed: dict[Path, int] = {}
    for entry in os.get_exec_path():
        with contextlib.suppress(OSError):
            if (folder := Path(entry)).is_absolute():
                changed[folder] = folder.stat().st_mtime_ns
    homes = os.environ.get("HOME"), os.environ.get("AIRSIDE_HOME")
    return _find(tuple(changed), program, (*changed.values(), *homes))

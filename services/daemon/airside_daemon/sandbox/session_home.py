"""Furnishes the folder that stands in for the user's home. The agent writes there, so no link in it is trusted."""

import contextlib
import shutil
from pathlib import Path

from airside_chassis.home import home as airside_home
from airside_daemon.sandbox import tool_settings
from airside_daemon.sandbox.view import View, user_home

PYTHON_USER_BASE = ".python"
_FILTERED = ".airside-filtered"
"""Marks a home whose package managers' settings came through the allow-lists. Older copies may hold credentials."""


def clear_way(root: Path, relative: Path | str) -> Path:
    """The path under `root`, once its folders exist and no symbolic link on the way can lead out."""
    path = root
    for part in Path(relative).parts:
        if not path.is_dir():
            path.unlink(missing_ok=True)
            path.mkdir()
        path /= part
        if path.is_symlink():
            path.unlink()
    return path


def copy_if_newer(source: Path, root: Path, relative: Path | str) -> None:
    destination = clear_way(root, relative)
    if source.is_dir():
        for child in source.iterdir():
            if not (child.is_symlink() and child.is_dir()):
                copy_if_newer(child, root, Path(relative, child.name))
    elif source.is_file() and (not destination.exists() or destination.stat().st_mtime < source.stat().st_mtime):
        destination.unlink(missing_ok=True)
        shutil.copy2(source, destination)


def _write_once(root: Path, relative: Path | str, content: bytes) -> None:
    if not (path := clear_way(root, relative)).exists():
        path.write_bytes(content)


def furnish(home: Path) -> None:
    real = user_home()
    names = [name for name in tool_settings.FILTERS if (real / name).is_file()]
    for name in names:
        if not (home / _FILTERED).exists() and (older := clear_way(home, name)).is_file():
            older.unlink()
        _write_once(home, name, tool_settings.harmless(name, (real / name).read_bytes()))
    if names:
        _write_once(home, _FILTERED, b"")
    # `pip install` writes to the session's own user site, from which the user's packages are still found.
    for packages in real.glob(".local/lib/python*/site-packages"):
        own = PYTHON_USER_BASE / packages.relative_to(real / ".local")
        _write_once(home, own / "user.pth", bytes(packages))


def link_shown_paths(view: View) -> None:
    """Where a sandbox cannot mount, put links in the session's home to what it shows of the real one."""
    real = user_home()
    linked: list[Path] = []
    for path in sorted({*view.read, *view.write}) if view.home else ():
        shared = path.is_relative_to(real) and not path.is_relative_to(airside_home()) and path.exists()
        if view.home and shared and not any(map(path.is_relative_to, linked)):
            linked.append(path)
            with contextlib.suppress(FileExistsError):
                clear_way(view.home, path.relative_to(real)).symlink_to(path)

"""Furnishes the folder that stands in for the user's home. The agent writes there, so no link in it is trusted."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from airside_daemon.sandbox import tool_settings
from airside_daemon.sandbox.view import user_home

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


def furnish(home: Path, settings: Iterable[Path]) -> None:
    real = user_home()
    for path in settings:
        if path.is_relative_to(real) and path.exists():
            copy_if_newer(path, home, path.relative_to(real))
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

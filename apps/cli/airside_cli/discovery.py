"""Finds commands by their file names. A module is imported only when it is called, which keeps start-up quick."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cyclopts import App


def _modules(package: str) -> dict[str, Path]:
    files = sorted(Path(__file__).with_name(package).glob("[!_]*.py"))
    return {file.stem.rstrip("_").replace("_", "-"): file for file in files}


def _summary(module: Path) -> str:
    with module.open(encoding="utf-8") as source:
        return source.readline().strip().strip('"')


def summaries(package: str) -> dict[str, str]:
    """The first line of each module's docstring is its help."""
    return {name: _summary(module) for name, module in _modules(package).items()}


def add_commands(app: App, package: str) -> None:
    """Each module has a `command`."""
    for name, module in _modules(package).items():
        app.command(f"airside_cli.{package}.{module.stem}:command", name=name, help=_summary(module))

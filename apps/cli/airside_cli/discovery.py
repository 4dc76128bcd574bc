"""Finds commands by their file names. A module is imported only when it is called, which keeps start-up quick."""

from pathlib import Path

from cyclopts import App


def add_commands(app: App, package: str) -> None:
    """Each module has a `command`, and the first line of its docstring is the help."""
    for module in sorted(Path(__file__).with_name(package).glob("[!_]*.py")):
        with module.open(encoding="utf-8") as source:
            summary = source.readline().strip().strip('"')
        name = module.stem.replace("_", " ").strip().replace(" ", "-")
        app.command(f"airside_cli.{package}.{module.stem}:command", name=name, help=summary)

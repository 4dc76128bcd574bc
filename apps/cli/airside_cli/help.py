"""Help pages: a name and its meaning on each line."""

from __future__ import annotations

import shutil
import textwrap
from typing import TYPE_CHECKING

from airside_cli.discovery import summaries

if TYPE_CHECKING:
    from cyclopts.help import HelpEntry, HelpPanel

ABOUT = "An issue board for teams of people and coding agents. Start with `airside up`."
_NAME_CHARACTERS = 28


def _section(title: str, meanings: dict[str, str]) -> str:
    margin = 4 + max((len(name) for name in meanings if len(name) <= _NAME_CHARACTERS), default=0)
    width, lines = max(40, shutil.get_terminal_size().columns - margin), [f"{title}:"]
    for name, meaning in meanings.items():
        wrapped = textwrap.wrap(meaning, width, break_on_hyphens=False)
        first, *rest = wrapped if wrapped and len(name) <= _NAME_CHARACTERS else ["", *wrapped]
        lines += [f"  {name:{margin - 2}}{first}".rstrip(), *(" " * margin + line for line in rest)]
    return "\n".join(lines) + "\n"


def overview() -> str:
    """The first page needs only the commands' files, so it does not wait for the parser to load."""
    options = {"--help, -h": "After a command, show its options.", "--version": "Show the version."}
    sections = (_section("Commands", summaries("commands")), _section("Options", options))
    return "\n".join(["Usage: airside COMMAND\n", f"{ABOUT}\n", *sections])


def _meaning(entry: HelpEntry) -> str:
    notes = (
        entry.description and str(entry.description.primary_renderable),
        entry.choices and f"[{', '.join(entry.choices)}]",
        entry.env_var and f"[or set {', '.join(entry.env_var)}]",
        entry.default not in (None, "False", "") and f"[default: {entry.default}]",
        entry.required and "[required]",
    )
    return " ".join(note for note in notes if note)


class Formatter:
    """Lays out the pages that cyclopts assembles."""

    def render_usage(self, _console: object, _options: object, usage: object) -> None:
        print(f"Usage: {usage}")

    def __call__(self, console: object, options: object, panel: HelpPanel) -> None:
        if panel.entries:
            meanings = {", ".join(entry.display_labels_with_metavar): _meaning(entry) for entry in panel.entries}
            print(_section(str(panel.title), meanings))

"""Makes the owner's files readable in the sandbox, under the names that her set-up knows them by."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from airside_chassis.home import home
from airside_daemon.owner_setup.documents import is_document
from airside_daemon.owner_setup.places import spoken
from airside_daemon.owner_setup.plan import Difference, Plan, not_visible
from airside_daemon.sandbox.view import SYSTEM

_LINK_DEPTH = 3
_UNSEARCHED = ("node_modules", ".git", ".venv", "__pycache__")
_MOST_TEXT_BYTES = 256 * 1024
_CODE_SPAN = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_SERVERS = re.compile(r"(?m)^\W{0,2}(mcpServers|mcp_servers|mcp-servers)\b")


def resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this never raises, whatever a word from a script holds."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def text_of(path: Path) -> str:
    """Return the start of a text file, and nothing for a binary or unreadable one."""
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_TEXT_BYTES)
    except OSError:
        return ""
    return "" if b"\0" in content else content.decode(errors="replace")


def imports_of(path: Path) -> Iterator[Path]:
    """Yield the files that an instruction file imports with `@path`."""
    for word in _IMPORT.findall(_CODE_SPAN.sub("", text_of(path))):
        for folder in {path.parent, resolved(path).parent}:
            imported = Path(os.path.normpath(folder / os.path.expanduser(word.replace("\\ ", " "))))  # noqa: PTH111
            if is_file(imported):
                yield imported


def defines_servers(path: Path) -> bool:
    """Tell whether a subagent's or a skill's file brings MCP servers of its own."""
    text = text_of(path)
    if path.suffix == ".md":
        text = text[3:].partition("\n---")[0] if text.startswith("---") else ""
    return bool(_SERVERS.search(text))


def entries(folder: Path, depth: int = _LINK_DEPTH) -> Iterator[os.DirEntry[str]]:
    """Yield what lies near the top of a folder, without following links."""
    try:
        found = [entry for entry in os.scandir(folder) if entry.name not in _UNSEARCHED]
    except OSError:
        return
    for entry in found:
        yield entry
        if depth > 1 and entry.is_dir(follow_symlinks=False):
            yield from entries(Path(entry.path), depth - 1)


class Shown:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._places = plan, plan.places
        descriptor, self._airside = plan.task.descriptor, resolved(home())
        self._settings = {resolved(path) for path in plan.places.matching(descriptor.settings)}
        closed = [plan.places.home, self._airside, *plan.places.matching(descriptor.sign_in), *plan.task.worktrees]
        closed += {plan.places.real(name).parent for name in descriptor.settings}
        closed += [] if plan.task.for_owner else self._settings
        self._closed = {step for path in map(resolved, closed) for step in (path, *path.parents)} | self._settings
        """What is never shown whole."""
        always = (*SYSTEM, *plan.task.granted) if plan.task.confined else ("",)
        self._always = tuple(f"{path}/" for path in always)
        self._followed: set[Path] = set()

    def has(self, path: Path) -> bool:
        real = resolved(path)
        return real in self._plan.read or not self._plan.read.isdisjoint(real.parents) or self._is_open(real)

    def _is_open(self, path: Path) -> bool:
        return f"{path}/".startswith(self._always)

    def add(self, path: Path) -> bool:
        """Show a file or folder, also by way of the links that lead to it. Return whether that is allowed."""
        real, plan = resolved(path), self._plan
        if not self._is_open(real):
            if real in self._closed or real.is_relative_to(self._airside) or not (is_file(real) or is_folder(real)):
                return False
            plan.read.add(real)
        for name in self._names(path):
            inner = self._places.in_session(name)
            if inner and self._places.home / inner != real and plan.task.confined:
                plan.links[inner] = real
            if name != real and (not inner or self._places.home / inner != name) and not self._is_open(name):
                plan.read.add(name)
        return True

    @staticmethod
    def _names(path: Path) -> Iterator[Path]:
        """Yield each step of a chain of links."""
        for _ in range(16):
            yield path
            if not path.is_symlink():
                return
            path = Path(os.path.normpath(resolved(path.parent) / path.readlink()))

    def add_part(self, path: Path) -> None:
        """Show a part of the set-up, with what it links to and what its instructions import."""
        if path in self._followed or not (is_file(path) or is_folder(path)):
            return
        self._followed.add(path)
        found = list(entries(resolved(path)))
        if not self._plan.task.for_owner and self._withholds_servers(path, found):
            return
        if not self.add(path):
            self._plan.differs(not_visible("The set-up", resolved(path)))
            return
        for entry in found:
            if entry.is_symlink():
                self.add_part(Path(entry.path))
        rules = [Path(entry.path) for entry in found] if path.name == "rules" else []
        for file in (path, *rules):
            if file.suffix == ".md":
                self.add_imports(file)

    def add_imports(self, path: Path) -> None:
        for imported in imports_of(path):
            self.add_part(imported)

    def _withholds_servers(self, path: Path, found: list[os.DirEntry[str]]) -> bool:
        """Show a folder piece by piece if something in it defines servers, and return whether it does."""

        def may_define(name: str) -> bool:
            return name.endswith(".md") or is_document(name)

        if is_file(path):
            if withheld := may_define(path.name) and defines_servers(path):
                what = f"{spoken(path)} stays behind, because it defines MCP servers of the machine's owner."
                self._plan.differs(Difference(what, "Give the agent the servers that it needs."))
            return withheld
        if not any(may_define(entry.name) and entry.is_file() and defines_servers(Path(entry.path)) for entry in found):
            return False
        for entry in entries(path, 1):
            self.add_part(Path(entry.path))
        return True

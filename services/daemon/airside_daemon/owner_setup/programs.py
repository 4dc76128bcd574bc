"""Finds what the commands of hooks and MCP servers need in order to run, and shows it in the sandbox.

A guard names the very files that it protects. So of what a hook mentions, only programs and plain documents come along.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from airside_daemon.owner_setup.places import spoken
from airside_daemon.owner_setup.plan import Plan, not_visible
from airside_daemon.owner_setup.showing import Shown, entries, is_file, is_folder, resolved, text_of
from airside_daemon.sandbox.toolchains import toolchains

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts", ".mts")
_CODE = (".sh", ".bash", ".zsh", ".py", ".rb", ".pl", ".php", ".jar", ".jq", ".awk", *_JAVASCRIPT)
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_DOCUMENTS = (".md", ".txt", ".json", ".yaml", ".yml", ".toml")
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "go.mod", "Gemfile", "deno.json")
_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|bun|deno|tsx|ruby|perl|php|uv")
_SHELL_WORDS = {
    "if", "for", "while", "until", "case", "test", "[", "[[", "{", "!", ".", ":", "source", "cd", "command", "exec",
    "exit", "export", "read", "set", "eval", "type", "echo", "printf", "true", "false", "trap", "unset", "hash",
}  # fmt: skip
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^{}]*))?\}|\$(\w+)")
_PATH_IN_TEXT = re.compile(r"(?<![\w/.:}-])(?:~|\$\{?\w+\}?)?\"?(?:/[\w.@+-]+)+")
_IN_PROJECT = re.compile(r"(?:\$\{?\w+_PROJECT_DIR\}?/|\./)?([\w.@+-][\w.@+/ -]*)")
_INSTALLED = {"..", "node_modules", ".venv", "venv"}
"""A project's setup makes these folders anew in the worktree."""
_SECRET_FILE = re.compile(r"secret|credential|token|passw|auth|key|account", re.I)


class Programs:
    def __init__(self, plan: Plan, shown: Shown) -> None:
        self._plan, self._shown = plan, shown
        self._checkouts = [resolved(path) for path in plan.task.worktrees]
        places, names = plan.places, plan.task.descriptor.settings
        self._variables = {"HOME": str(places.home), **{name: str(path) for name, path in places.moved.items()}}
        self._cli_folders = {places.real(name).parent for name in names} - {places.home}
        self._followed: set[Path] = set()

    def add_command(self, user: str, command: str | Sequence[str], *, server: bool = False) -> str | None:
        """Show what a command needs. If it cannot start in the sandbox, return the name of what it lacks.

        `user` is what runs it, for messages. A server is the owner's own, and gets the files that it is pointed at.
        """
        words = self._words(command)
        if words and (first := _absolute(words[0])) and is_file(first) and os.access(first, os.X_OK):
            self._shown.add(first)  # a shell runs it even without a `#!`
        for word in words:
            self._note_in_project(word)
            if (path := _absolute(word.rpartition("=")[2])) and is_file(path):
                self._add_file(user, path, server=server)
            elif path and server and is_folder(path) and not self._shown.has(path) and not self._add_package(path):
                self._plan.differs(not_visible(user, path))
            elif not path and not server:  # a command inside a word, as after `sh -c`
                self._add_mentioned(user, word)
        return self.lacking(command)

    def lacking(self, command: str | Sequence[str]) -> str | None:
        """Return the name of what a command lacks in order to start, without showing anything."""
        words = [word for word in self._words(command) if not re.match(r"\w+=", word)]
        if not words or words[0] in _SHELL_WORDS or not re.fullmatch(r"[\w/.@+ -]+", words[0]):
            return None
        if "/" not in words[0] and not shutil.which(words[0]):
            return words[0]
        needed = [words[0]]
        if _INTERPRETER.fullmatch(Path(words[0]).name) and {"-c", "-e"}.isdisjoint(words):
            needed += [word for word in words[1:] if word != "run" and not word.startswith("-")][:1]
        for path in filter(None, map(_absolute, needed)):
            if not (is_file(path) or is_folder(path)) or not self._is_visible(path):
                return spoken(path)
        return None

    def _is_visible(self, path: Path) -> bool:
        return self._shown.has(path) or any(map(path.is_relative_to, toolchains()))

    def _words(self, command: str | Sequence[str]) -> list[str]:
        return [self._expand(word) for word in (_split(command) if isinstance(command, str) else command)]

    def _note_in_project(self, word: str) -> None:
        if (found := _IN_PROJECT.fullmatch(word)) and _INSTALLED.isdisjoint(Path(found[1]).parts):
            self._plan.project_scripts.add(found[1])

    def _expand(self, word: str) -> str:
        return re.sub(r"(^|=)~(?=/|$)", lambda found: found[1] + self._variables["HOME"], expand(word, self._variables))

    def _add_file(self, user: str, path: Path, *, server: bool = False, beside: bool = False) -> None:
        if path in self._followed:
            return
        is_code = is_program(path)
        allowed = is_code or server or self._is_plain_document(path, beside) or self._shown.has(path)
        if not (allowed and self._shown.add(path)):
            self._plan.differs(not_visible(user, path))
            return
        self._followed.add(path)
        if is_code and resolved(path) in self._plan.read:
            self._add_installation(path)
            if server and (root := self._package_root(resolved(path))):
                self._add_package(root)
            text = text_of(path)
            self._add_mentioned(user, text)
            for script in {path, resolved(path)}:
                self._add_neighbours(user, script, text)

    def _is_plain_document(self, path: Path, beside: bool) -> bool:
        """Programs keep their credentials in hidden folders, so a document there comes only from beside its script."""
        root = next((folder for folder in (*self._cli_folders, self._plan.places.home) if folder in path.parents), None)
        hidden = any(part.startswith(".") for part in (path.relative_to(root) if root else path).parts)
        return path.suffix in _DOCUMENTS and (beside or not hidden) and not _SECRET_FILE.search(path.name)

    def _add_installation(self, program: Path) -> None:
        """Show the virtual environment, the interpreter or the `node_modules` that a program runs from."""
        real = resolved(program)
        if (program.parent.parent / "pyvenv.cfg").exists() or "node_modules" in real.parts or not text_of(program):
            for path in set(toolchains(program)) - set(toolchains()):
                if path not in (program.parent, real.parent) or path.name == "node_modules":
                    self._shown.add(path)
        if real.suffix in _JAVASCRIPT and (root := self._package_root(real)):
            for name in ("package.json", "node_modules"):
                self._shown.add(root / name)

    def _package_root(self, path: Path) -> Path | None:
        folders = (folder for folder in path.parents if not resolved(self._plan.places.home).is_relative_to(folder))
        return next((folder for folder in folders if any(is_file(folder / name) for name in _MANIFESTS)), None)

    def _add_package(self, folder: Path) -> bool:
        if not (any(is_file(folder / name) for name in _MANIFESTS) and self._shown.add(folder)):
            return False
        if is_file(python := folder / ".venv/bin/python"):
            self._add_installation(python)
        return True

    def _add_mentioned(self, user: str, text: str) -> None:
        for word in set(_PATH_IN_TEXT.findall(text)):
            self._note_in_project(word.replace('"', ""))
            if (path := _absolute(self._expand(word.replace('"', "")))) and is_file(path):
                self._add_file(user, path)

    def _add_neighbours(self, user: str, script: Path, text: str) -> None:
        """Show what a script names beside itself. A home or a CLI's folder holds much that is not the script's."""
        crowded = resolved(script.parent) in (resolved(self._plan.places.home), *map(resolved, self._cli_folders))
        for path in named_in(text, script.parent):
            if is_file(path):
                self._add_file(user, path, beside=not crowded)
            elif not crowded and resolved(script.parent) not in self._checkouts:
                for inner in entries(path):
                    if inner.name.endswith(_CODE) and inner.is_file():
                        self._add_file(user, Path(inner.path))


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace the variables that are known, and those that have a default, as a shell would."""
    return _VARIABLE.sub(
        lambda found: variables.get(found[1] or found[3]) or (expand(found[2], variables) if found[2] else found[0]),
        text,
    )


def _absolute(word: str) -> Path | None:
    return Path(os.path.normpath(word)) if word.startswith("/") and not re.search(r"[$\0\n*]", word) else None


def is_simple(command: str) -> bool:
    """Tell whether a command line runs one program, so that nothing else is lost with it."""
    return "\n" not in command.strip() and {";", "|", "||"}.isdisjoint(_split(command))


def is_program(path: Path) -> bool:
    """Tell by a file's name or first bytes. Its mode would not do: on some disks every file is executable."""
    if not is_file(path):
        return False
    try:
        with path.open("rb") as file:
            return path.suffix in _CODE or file.read(4).startswith(_PROGRAM_STARTS)
    except OSError:
        return False


def named_in(text: str, folder: Path) -> list[Path]:
    """Return what lies in a script's folder and is named in its text, as a module that it imports is."""
    words = set(re.findall(r"[\w.-]+", text)) | set(re.findall(r"[\w-]+", text))
    paths = (Path(entry.path) for entry in entries(folder, 1) if not entry.name.startswith("."))
    return [path for path in paths if path.name in words or (path.suffix in _CODE and path.stem in words)]


def _split(command: str) -> list[str]:
    """Split a command as a shell would, leaving out the files that it writes to."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    return [word for before, word in zip(["", *words], words, strict=False) if not before.endswith(">")]

"""Turns one of the owner's settings files into the copy that a session gets, and brings along what it names."""

import os
import re
import shlex
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from airside_daemon.masking import could_be_secret, looks_secret
from airside_daemon.owner_setup import clouds
from airside_daemon.owner_setup.documents import Document, descendants, texts
from airside_daemon.owner_setup.places import matches, spoken
from airside_daemon.owner_setup.plan import Difference, Plan
from airside_daemon.owner_setup.programs import Programs, is_simple
from airside_daemon.owner_setup.showing import Shown, is_folder, resolved

_VARIABLE_IN_SERVER = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]+)")
_PLACEHOLDER = re.compile(r"\{(env|file):([^{}]+)\}")
"""How opencode's settings name a variable or a file."""
_PROGRAM_FIELDS = ("command", "cmd")
_ADDRESS_FIELDS = ("url", "httpUrl", "uri", "serverUrl")
_CERTIFICATE_VARIABLES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY")
_HARMLESS_VARIABLES = ("PATH", "HOME", "USER", "*_PROXY", "*_proxy", *_CERTIFICATE_VARIABLES)
_GIVE_SERVERS = "Give the agent servers of its own, or commit them in the repository."


class SettingsFiles:
    def __init__(self, plan: Plan, shown: Shown) -> None:
        self._plan, self._task, self._setup = plan, plan.task, plan.task.descriptor.setup
        self._shown, self._programs = shown, Programs(plan, shown)
        self._named: set[str] = set()
        """The variables that the settings need, which another member's task is therefore given too."""

    def filter(self, document: Document, path: Path) -> None:
        """Take out what the task may not have, and show what the rest needs. Call `finish` once all are filtered."""
        setup, plan = self._setup, self._plan
        document.remove(setup.private)
        for table in document.tables(setup.by_path):
            self._move_entries(table)
        for spot in descendants(document.data):
            if spot.key == "projectPath" and isinstance(spot.value, str):  # a plugin installed for one project
                spot.put(next(iter(self._in_worktree(spot.value)), spot.value))
        if not self._task.for_owner and any(document.remove(setup.personal_fields)):
            plan.differs(personal_extras(self._task.descriptor.name))
        for table in document.tables(setup.servers):
            self._filter_servers(table)
        self.check_hooks(document, path, trusted=True, editable=True)
        placeholders = [found for text in texts(document.data) for found in _PLACEHOLDER.findall(text)]
        for name in (*document.strings(setup.paths), *(name for kind, name in placeholders if kind == "file")):
            if "\0" not in name:
                for named in matches(Path(os.path.normpath(path.parent / os.path.expanduser(name)))):  # noqa: PTH111
                    self._shown.add_part(named)
        self._need(*document.strings(setup.variable_names), *(name for kind, name in placeholders if kind == "env"))

    def finish(self, document: Document, path: Path) -> None:
        """Filter the variables that a file defines, now that it is known which are needed."""
        needed = (*self._task.descriptor.variables, *self._named, *clouds.VARIABLES, *_HARMLESS_VARIABLES)
        for table in document.tables(self._setup.variable_tables):
            values = {name: value for name, value in table.items() if isinstance(value, str)}
            self._plan.secrets |= {value for name, value in values.items() if _is_secret(name, value)}
            for name in values.keys() & _CERTIFICATE_VARIABLES:
                self._shown.add_part(Path(values[name]).absolute())
            personal = [name for name, value in values.items() if could_be_secret(value) and not _matches(name, needed)]
            if personal and not self._task.for_owner:
                for name in personal:
                    del table[name]
                what = f"These variables of {spoken(path)} are for the machine's owner alone: {', '.join(personal)}."
                self._plan.differs(Difference(what, "Give the agent those that it needs with `--env`."))

    def broker_key_helpers(self, document: Document) -> None:
        """Replace each key helper by a command that reads what the real one printed outside the sandbox."""
        prefix = self._setup.key_helper_prefix
        for spot in document.find(self._setup.key_helpers):
            value = spot.value
            if isinstance(value, dict) and isinstance(value.get("command"), str):
                argv = [os.path.expanduser(value["command"]), *texts(value.get("args"))]  # noqa: PTH111
                value.pop("cwd", None)
                value |= {"command": "cat", "args": [str(self._plan.key_helper(spot.key, argv))]}
            elif isinstance(value, str) and value.startswith(prefix) and value.strip():
                output = self._plan.key_helper(spot.key, ["/bin/sh", "-c", value.removeprefix(prefix)])
                spot.put(prefix + shlex.join(["cat", str(output)]))

    def check_hooks(self, document: Document, path: Path, *, trusted: bool, editable: bool) -> None:
        """Show the hooks' programs if the file is trusted, and name each hook that still cannot start."""
        for spot in document.find(self._setup.hooks):
            events = spot.value if isinstance(spot.value, dict) else {"": spot.value}
            for event, hooks in events.items():
                for hook in (each.value for each in descendants(hooks)):
                    if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                        user = f"A {event or hook.get('event', 'command')} hook in {spoken(path)}"
                        self._check_hook(hook, user, trusted, editable)

    def _check_hook(self, hook: dict[str, Any], user: str, trusted: bool, editable: bool) -> None:
        command = [hook["command"], *texts(hook["args"])] if "args" in hook else hook["command"]
        lacking = self._programs.add_command(user, command) if trusted else self._programs.lacking(command)
        if lacking is None:
            return
        editable = editable and is_simple(hook["command"])
        if editable:  # left in, a missing Python script would refuse every tool; Codex knows hooks by their place
            hook["command"] = "true"
        outcome = "is turned off" if editable else "will fail"
        what = f"{user} {outcome}, because {lacking} is not in the sandbox. What it would refuse may run."
        self._plan.differs(Difference(what, f"{_remedy(lacking)} Until then, `--approval ask` lets you check calls."))

    def check_servers(self, document: Document, path: Path) -> None:
        """For the repository's own servers, which get programs in the owner's tasks, and none of her variables."""
        for table in document.tables(self._setup.servers):
            for name, server in _servers(table).items():
                user, command = f"The MCP server {name} of {spoken(path)}", _command(server)
                if self._task.for_owner:
                    self._programs.add_command(user, command)
                self._name_lack(user, self._programs.lacking(command))
                for variable in _variables(server):
                    self._name_variable(user, variable)

    def _name_variable(self, user: str, name: str) -> None:
        passed = name in os.environ and _matches(name, (*self._task.descriptor.variables, *_HARMLESS_VARIABLES))
        if not (passed or name in self._task.env or name in self._plan.variables or name.startswith("CLAUDE_")):
            what = f"{user} reads the variable {name}, which the daemon does not pass on."
            self._plan.differs(Difference(what, f"Give it to the agent with `--env {name}=…`."))

    def _name_lack(self, user: str, lacking: str | None) -> None:
        if lacking:
            what = f"{user} cannot start, because {lacking} is not in the sandbox."
            self._plan.differs(Difference(what, _remedy(lacking)))

    def _need(self, *names: str) -> None:
        self._named.update(names)
        for name in names:
            if name.isidentifier() and not name.startswith("AIRSIDE_"):
                self._plan.variables.add(name)
                if name in os.environ and not _matches(name, _HARMLESS_VARIABLES) and os.environ[name][:1] != "/":
                    self._plan.secrets.add(os.environ[name])

    def _filter_servers(self, table: dict[str, Any]) -> None:
        for name, server in _servers(table).items():
            if name in self._task.server_names:
                del table[name]
            elif not self._task.for_owner:
                del table[name]
                self._plan.personal_servers.append(name)
            elif server.get("enabled", True) and not server.get("disabled"):
                self._add_server(f"The MCP server {name}", server)

    def _add_server(self, user: str, server: dict[str, Any]) -> None:
        for spot in descendants(server):
            if isinstance(spot.value, str) and spot.value.startswith("/") and is_folder(Path(spot.value)):
                spot.put(next(iter(self._in_worktree(spot.value)), spot.value))
        worktrees = tuple(map(str, self._task.worktrees.values()))
        others = texts([server.get(field) for field in ("cwd", "env", "envs", "environment")])
        words = [*_command(server), *(word for word in others if word.startswith(("/", "~/")) and ":" not in word)]
        words = [word for word in words if not (word.startswith(worktrees) and is_folder(Path(word)))]
        self._name_lack(user, self._programs.add_command(user, words, server=True))
        self._need(*_variables(server))
        self._plan.secrets |= _secrets(server)

    def _in_worktree(self, path: str) -> list[str]:
        """Return the path in a worktree for one in its checkout, or nothing for any other."""
        return [
            str(worktree) + path.removeprefix(checkout)
            for given, worktree in self._task.worktrees.items()
            for checkout in {str(given), str(resolved(given))}
            if f"{path}/".startswith(f"{checkout}/")
        ]

    def _move_entries(self, table: dict[str, Any]) -> None:
        """Give the entries of a table that is keyed by real paths the keys that those have in the session."""
        places, fields = self._plan.places, self._setup.project_fields
        for key in sorted(key for key in table if str(key).startswith("/")):  # a nearer folder comes later, and wins
            entry = table.pop(key)
            if fields and isinstance(entry, dict):
                entry = {name: value for name, value in entry.items() if _matches(name, fields)}
            keys = self._in_worktree(key)
            if not isinstance(entry, dict):  # a verdict on a folder holds for all that is in it
                keys += [str(new) for old, new in self._task.worktrees.items() if Path(key) in resolved(old).parents]
            for name in self._task.descriptor.settings:  # an entry about a place in one of the CLI's own files
                real, inner = places.locate(name)
                file, colon, place = key.partition(":")
                if colon and resolved(Path(file)) == resolved(real):
                    keys += [f"{home / inner}:{place}" for home in (places.home, self._task.home)]
            table |= dict.fromkeys(keys, entry)


def personal_extras(cli: str) -> Difference:
    return Difference(f"The plugins and server sign-ins of {cli} are for the machine's owner alone.", _GIVE_SERVERS)


def personal_servers(names: list[str]) -> Difference:
    listed = ", ".join(dict.fromkeys(names))
    return Difference(f"These MCP servers are for the machine's owner alone: {listed}.", _GIVE_SERVERS)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _remedy(lacking: str) -> str:
    if lacking.startswith(("/", "~")):
        return f"Check that {lacking} exists, and add its folder to AIRSIDE_DAEMON_SANDBOX_READ."
    return f"Put {lacking} on the daemon's PATH."


def _servers(table: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the entries that start a program or call an address. goose lists its built-in tools beside them."""
    fields = {*_PROGRAM_FIELDS, *_ADDRESS_FIELDS}
    return {name: entry for name, entry in table.items() if isinstance(entry, dict) and fields & set(entry)}


def _command(server: dict[str, Any]) -> list[str]:
    return texts([server.get(field) for field in (*_PROGRAM_FIELDS, "args")])


def _variables(server: dict[str, Any]) -> list[str]:
    return [braced or bare for text in texts(server) for braced, bare in _VARIABLE_IN_SERVER.findall(text)]


def _is_secret(name: str, value: str) -> bool:
    return looks_secret(name, value) and not value.startswith(("/", "~/", "$")) and not name.endswith("MODEL")


def _secrets(server: dict[str, Any]) -> set[str]:
    """Return the credentials among a server's variables, headers, arguments and address."""
    arguments = _command(server)
    pairs = [(name, value) for name, value in pairwise(arguments) if name.startswith("--")]
    pairs += [(name, value) for name, _, value in (argument.partition("=") for argument in arguments)]
    for spot in descendants(server):
        if isinstance(spot.key, str) and isinstance(spot.value, str) and spot.holder is not server:
            pairs.append((spot.key, spot.value.rpartition(" ")[2]))
    for address in texts([server.get(field) for field in _ADDRESS_FIELDS]):
        pairs += [*parse_qsl(address.partition("?")[2]), *(("", part) for part in re.split(r"[/?]", address)[3:])]
    return {value for name, value in pairs if _is_secret(name, value)}

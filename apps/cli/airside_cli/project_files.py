"""Proposes checks and a run command from a project's own files. Nothing is run."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from airside_cli import output

_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_CHECK_SCRIPTS = ("lint", "typecheck", "type-check", "check-types", "check", "test")
# A script that never ends, that changes files, or that `npm init` left is no check.
_NO_CHECK = re.compile(r"--watch(All)?(?![\w=-])|--(fix|write)(?![\w-])|no test specified")
# These servers ignore the variable PORT.
_TAKES_PORT = re.compile(r"(^|[\s;&])(vite|astro|ng serve|webpack serve|webpack-dev-server|react-router dev)\b[^;&|]*$")


@dataclass(frozen=True, slots=True)
class Commands:
    checks: list[str] = field(default_factory=list)
    run: str | None = None


@dataclass(frozen=True, slots=True)
class _Project:
    root: Path
    folder: Path

    def has(self, *names: str) -> bool:
        return any((self.folder / name).exists() for name in names)

    def text(self, name: str) -> str:
        path = self.folder / name
        return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""

    def table(self, name: str, parse: Callable[[str], Any], *keys: str) -> dict[str, Any]:
        """Return a table of a JSON or TOML file. It is empty if there is none, or the file is broken."""
        try:
            found = parse(text) if (text := self.text(name)) else {}
        except (ValueError, RecursionError) as error:
            output.note(f"{self.folder / name} cannot be read, so some commands may not be proposed: {error}.")
            return {}
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    def upwards(self) -> "list[_Project]":
        """Return it and the folders above it, since a workspace keeps its lock file at its root."""
        folders = [self.folder, *self.folder.parents]
        return [_Project(self.root, folder) for folder in folders if folder.is_relative_to(self.root)]


def propose(root: Path, folder: str | None) -> Commands:
    """Return the commands for a folder of a clone. A Makefile that runs the tests speaks for the whole project."""
    project = _Project(root, root / (folder or ""))
    found = [read(project) for read in (_node, _python, _go, _cargo, _java, _ruby)]
    make = _make(project)
    checks = [check for commands in found for check in commands.checks]
    runs = [commands.run for commands in (*found, _procfile(project), make) if commands.run]
    return Commands(make.checks if {"make test", "make check"} & {*make.checks} else checks, next(iter(runs), None))


def _node_manager(project: _Project) -> str:
    for each in project.upwards():
        if declared := re.search(r'"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@', each.text("package.json")):
            return declared[1]
        for lock, manager in (_NODE_LOCKS | {"package-lock.json": "npm"}).items():
            if each.has(lock):
                return manager
    return "npm"


def _node(project: _Project) -> Commands:
    table = project.table("package.json", json.loads, "scripts")
    scripts = {name: text for name, text in table.items() if isinstance(text, str) and text.strip()}
    manager = _node_manager(project)

    def command(script: str) -> str:
        """Yarn has a `check` of its own, and Bun a `test`."""
        is_short = (
            manager == "pnpm" or (manager, script) == ("npm", "test") or (manager == "yarn" and script != "check")
        )
        return f"{manager} {script}" if is_short else f"{manager} run {script}"

    checks = [command(name) for name in _CHECK_SCRIPTS if name in scripts and not _NO_CHECK.search(scripts[name])]
    server = next((name for name in ("dev", "start", "serve") if name in scripts), None)
    if server and _TAKES_PORT.search(scripts[server]):
        return Commands(checks, f"{command(server)}{' --' if manager == 'npm' else ''} --port $PORT")
    return Commands(checks, server and command(server))


def _python(project: _Project) -> Commands:
    if not project.has("pyproject.toml", "setup.py", "requirements.txt", "manage.py"):
        return Commands()
    tools = project.table("pyproject.toml", tomllib.loads, "tool")
    locked = [manager for each in project.upwards() for lock, manager in _PYTHON_LOCKS.items() if each.has(lock)]
    prefix = next((f"{manager} run " for manager in [*locked, *(m for m in _PYTHON_LOCKS.values() if m in tools)]), "")
    declared = "\n".join(map(project.text, ("pyproject.toml", "requirements.txt", "requirements-dev.txt")))
    needs = set(re.findall(r"""(?m)(?:^|["'])(ruff|pytest)\b""", declared)) | tools.keys()
    is_django, mypy = project.has("manage.py"), tools.get("mypy")
    has_pytest = "pytest" in needs or project.has("pytest.ini", "conftest.py", "tests/conftest.py")
    checks = {
        "ruff check": "ruff" in needs or project.has("ruff.toml", ".ruff.toml"),
        "mypy" if isinstance(mypy, dict) and {"files", "packages"} & mypy.keys() else "mypy .": mypy is not None,
        "pytest": has_pytest,
        "python manage.py test": is_django and not has_pytest,
    }
    run = f"{prefix}python manage.py runserver $PORT" if is_django else None
    return Commands([prefix + check for check, applies in checks.items() if applies], run)


def _go(project: _Project) -> Commands:
    if not project.has("go.mod"):
        return Commands()
    return Commands(["go vet ./...", "go test ./..."], "go run ." if '"PORT"' in project.text("main.go") else None)


def _cargo(project: _Project) -> Commands:
    if not project.has("Cargo.toml"):
        return Commands()
    return Commands(["cargo test"], "cargo run" if '"PORT"' in project.text("src/main.rs") else None)


def _java(project: _Project) -> Commands:
    if project.has("pom.xml"):
        return Commands([f"{'./mvnw' if project.has('mvnw') else 'mvn'} --batch-mode verify"])
    if project.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
        return Commands([f"{'./gradlew' if project.has('gradlew') else 'gradle'} check"])
    return Commands()


def _ruby(project: _Project) -> Commands:
    is_rails = project.has("bin/rails")
    checks = ["bundle exec rspec"] if project.has(".rspec") else ["bin/rails test"] if is_rails else []
    return Commands(checks, "bin/rails server --port $PORT" if is_rails else None)


def _procfile(project: _Project) -> Commands:
    web = re.search(r"(?m)^web:[ \t]*(\S.*?)\s*$", project.text("Procfile"))
    return Commands(run=web[1] if web else None)


def _make(project: _Project) -> Commands:
    text = project.text("GNUmakefile") or project.text("makefile") or project.text("Makefile")
    rules = re.findall(r"(?m)^([\w-][\w ./-]*)::?(?![:=])(?![^#;\n]*=)", text)
    targets = {target for rule in rules for target in rule.split()}
    run = next((f"make {target}" for target in ("dev", "serve", "run") if target in targets), None)
    checks = [f"make {target}" for target in ("lint", "check", "test") if target in targets]
    return Commands(checks, run if "PORT" in text else None)

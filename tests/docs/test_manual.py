"""Every command, setting, route and link that the README and the docs name exists."""

import importlib
import re
import shlex
from pathlib import Path

import pytest
from cyclopts import CycloptsError, MissingArgumentError
from pydantic import BaseModel
from pydantic_settings import BaseSettings

from airside_api.app import create_app
from airside_cli import running

ROOT = Path(__file__).parents[2]
PAGES = {page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SOURCES = [
    ROOT / "docker-compose.yml",
    *(path for top in ("apps/cli", "libs", "services") for path in (ROOT / top).rglob("*.py")),
]
PLACEHOLDERS = {"SEQ": "1", "ROLE": "admin", "DELIVERY": "1"}
"""Values for those that the parser checks."""


def found(pattern):
    matches = [(page, match) for page, text in PAGES.items() for match in re.findall(pattern, text.replace("\\\n", ""))]
    assert matches
    return matches


def fault_in(app, line, is_whole):
    """Running text may name a command without its arguments. A code block may not."""
    words = [PLACEHOLDERS.get(word, word) for word in shlex.split(re.split(r" [|>] ", line)[0], comments=True)]
    try:
        _, _, unknown = app.parse_commands(words)
        command, _, _ = app.parse_args(words, exit_on_error=False, print_error=False)
    except MissingArgumentError as error:
        return str(error) if is_whole else None
    except CycloptsError as error:
        return str(error)
    return "There is no such command." if command.__name__ == "help_print" and unknown not in ([], ["--help"]) else None


def test_commands_parse():
    app = running.build()
    assert all(fault_in(app, wrong, False) for wrong in ("isue list", "issue lst", "issue list --colour red"))
    lines = [(page, line, False) for page, line in found(r"`airside ([^`]+)`")]
    for page, block in found(r"(?s)```sh\n(.*?)```"):
        lines += [(page, line, True) for line in re.findall(r"(?m)(?:^ *|\$\(|-- |=\S+ |exec api )airside (.+)", block)]
    assert [(page.name, line, why) for page, line, whole in lines if (why := fault_in(app, line, whole))] == []


def variables_of(model, prefix):
    for name, field in model.model_fields.items():
        yield prefix + name.upper()
        if isinstance(field.default, BaseModel):
            yield from variables_of(type(field.default), f"{prefix}{name.upper()}__")
    for subclass in model.__subclasses__():
        yield from variables_of(subclass, subclass.model_config.get("env_prefix", prefix))


@pytest.fixture(scope="module")
def paths():
    return create_app().openapi()["paths"]


@pytest.fixture(scope="module")
def settings(paths):
    """Making the app has loaded the api's settings."""
    for module in ("airside_daemon.settings", "airside_notifier.service", "airside_cli.backups.schedule"):
        importlib.import_module(module)
    return set(variables_of(BaseSettings, ""))


def test_settings_exist(settings):
    known = set(settings)
    known.update(name for path in SOURCES for name in re.findall(r"AIRSIDE_\w+", path.read_text(encoding="utf-8")))
    assert [(page.name, name) for page, name in found(r"\bAIRSIDE_\w*[A-Z]\b") if name not in known] == []


@pytest.mark.parametrize(("page", "prefix"), [("machines.md", "AIRSIDE_DAEMON_"), ("tasks.md", "AIRSIDE_CLOCKS__")])
def test_tables_of_settings_are_whole(settings, page, prefix):
    cells = re.findall(r"(?m)^\| (`[A-Z_`, ]+`) \|", PAGES[ROOT / "docs" / page])
    listed = {prefix + name for cell in cells for name in re.findall(r"\w+", cell)}
    assert listed == {name for name in settings if name.startswith(prefix)}


def test_routes_exist(paths):
    def shorn(path):
        return path.removeprefix("/api/v1").removeprefix("/workspaces/{slug}")

    routes = [re.sub(r"\{\w+\}", "[^/]+", f"{verb.upper()} {shorn(path)}") for path in paths for verb in paths[path]]
    named = found(r"`(GET|POST|PUT|PATCH|DELETE)(?:`, `[A-Z]+)? …?(/[^`?]+)")
    asked = [(page.name, f"{verb} {shorn(path)}") for page, (verb, path) in named]
    assert [(page, route) for page, route in asked if not re.fullmatch("|".join(routes), route)] == []


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = (page.parent / name).resolve() if name else page
    headings = re.findall(r"(?m)^#+ (.+)", PAGES.get(target, ""))
    return target.exists() and anchor in ["", *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings)]


def test_links_lead_somewhere():
    links = found(r"\]\((?!https?:)([^)]+)\)")
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []
    in_readme = {(ROOT / link).resolve() for page, link in links if page.name == "README.md"}
    assert set(PAGES) - in_readme == {ROOT / "README.md"}

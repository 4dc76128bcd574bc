"""Add, list and change repositories."""

import contextlib
import os
import shlex
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from cyclopts import App, Parameter

from airside_cli import local_repos, output, signin
from airside_cli.arguments import clearable, given, is_url, listed, pairs
from airside_cli.named import Named
from airside_cli.options import Json
from airside_client import Client, Problem
from airside_protocol import hosts

command = App(name="repo", help=__doc__)
repos = Named("repos", "repository")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    """What a repository is added with, or changed to.

    Args:
        name: By default, the folder's name.
        folder: The folder to work in, from the repository's root, such as packages/web.
        setup: The command that installs its dependencies, such as `npm ci`.
        setup_env: A secret that only the setup sees, as NAME=VALUE. It is stored encrypted. May be repeated.
        check: A command that the agent's work must pass. May be repeated.
        run: The command that starts the project, listening on $PORT.
        copy_ignored: An ignored file to copy into worktrees, such as .env. May be repeated.
        checkpoints: Whether work in progress is pushed to a URL's remote, so that it can move between machines.
        network: Whether all its tasks get an allow-list of hosts, and not only those that hold outside text.
        allow_host: A host for its tasks' allow-lists, such as docs.example.com or *.example.com. May be repeated.
    """

    name: str | None = None
    folder: str | None = None
    setup: str | None = None
    setup_env: list[str] | None = None
    check: list[str] | None = None
    run: str | None = None
    copy_ignored: list[str] | None = None
    checkpoints: bool | None = None
    network: Literal["open", "restricted"] | None = None
    allow_host: list[str] | None = None

    def request(self) -> Any:
        lists = given(checks=listed(self.check), copy_ignored=listed(self.copy_ignored))
        if (allowed := listed(self.allow_host)) is not None:
            lists["allowed_hosts"] = list(dict.fromkeys(map(hosts.clean, allowed)))
        secrets = pairs(self.setup_env, "--setup-env") or None
        texts = clearable(folder=self.folder, setup=self.setup, run=self.run)
        return (
            given(name=self.name, checkpoints=self.checkpoints, network=self.network, setup_env=secrets) | lists | texts
        )


NO_FIELDS = Fields()


@command.command
def add(path_or_url: str, /, *, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Add a repository: a folder on this machine, or a URL that any machine can clone.

    A clone of a listed repository's remote becomes that repository's path on this machine. A folder inside a clone
    becomes a repository that works in that folder.
    """
    client, request = signin.connect(), fields.request()
    known, clone = client.repos.all(), None
    if is_url(path_or_url):
        local_repos.allow_url(path_or_url)
        repo = client.repos.create(request | {"url": path_or_url})
    else:
        clone = local_repos.Clone.require(Path(path_or_url))
        if clone.within and request.setdefault("folder", clone.within) != clone.within:
            raise Problem("invalid", f"{path_or_url} is the folder {clone.within} already; leave out --folder.")
        _require_folder(clone, request.get("folder"))
        repo = local_repos.add(client, clone, known, request)
    before = next((each for each in known if each["id"] == repo["id"]), None)
    if not json:
        output.say(_added(repo, before))
    if before and (kept := _left_unchanged(request, before, repo)):
        output.note(
            f"It keeps its {', '.join(kept)}; {repo['owner']['name']} can change that with `airside repo edit`."
        )
    if clone and local_repos.path_here(repo) == repo["paths"][0]:
        repo = _offer_commands(client, clone, repo, request, may_ask=not json and os.isatty(0) and os.isatty(1))
    if json:
        output.as_json(repo)


def _require_folder(clone: local_repos.Clone | None, folder: str | None) -> None:
    if clone and folder and not clone.has_folder(folder):
        raise Problem("invalid", f"{clone.root} has no folder {folder}; write it from the repository's root.")


def _added(repo: Any, before: Any) -> str:
    """Say what adding did: it made the repository, gave it a path, moved its path, or found it listed."""
    described, here = local_repos.describe(repo), local_repos.path_here(repo)
    if before is None:
        return f"Added {described}."
    was = local_repos.path_here(before)
    if here and not was:
        return f"Added this clone to {described}."
    if here and was and here["path"] != was["path"]:
        return f"Moved {described} from {was['path']}."
    return f"{described} is listed already." if _settings(repo) == _settings(before) else f"Changed {described}."


def _settings(repo: Any) -> Any:
    return repo | {"paths": None, "remote": None}


def _left_unchanged(request: Any, before: Any, repo: Any) -> list[str]:
    """Return the settings that were given and that the server did not take."""
    kept = [name for name, value in request.items() if name not in ("folder", "setup_env") and repo[name] != value]
    is_secret_kept = all(repo[name] == before[name] for name in ("setup_env", "members_setup_env"))
    is_new_here = not local_repos.path_here(before)
    return kept + ["setup_env"] * ("setup_env" in request and is_new_here and is_secret_kept)


def _offer_commands(client: Client, clone: local_repos.Clone, repo: Any, request: Any, *, may_ask: bool) -> Any:
    """Propose the checks and the run command that the repository lacks. Return it as it is afterwards."""
    from airside_cli import project_files

    file = _file_of(repo)
    found = project_files.propose(clone.root, repo["folder"] or file.get("folder"))
    proposed: Any = {
        name: value
        for name, value in (("checks", found.checks), ("run", found.run))
        if value and not (repo[name] or name in file or name in request)
    }
    if not proposed:
        return repo
    options = [("--check", check) for check in proposed.get("checks", [])]
    options += [("--run", proposed["run"])] if "run" in proposed else []
    lines = [f"  {option.removeprefix('--'):5}  {value}" for option, value in options]
    output.note("\n".join(["Its files suggest these commands:", *lines]))
    if may_ask and _agrees("Use them? [y/N] "):
        return client.repos.edit(repo["id"], proposed)
    name = repo["id"] if repo["name"].startswith("-") else repo["name"]
    output.note("To use them, run:\n  " + shlex.join(["airside", "repo", "edit", name, *chain(*options)]))
    return repo


def _agrees(question: str) -> bool:
    with contextlib.suppress(EOFError):
        return input(question).strip().lower() in ("y", "yes")
    return False


def _source(repo: Any) -> str:
    here, others = local_repos.path_here(repo), len(repo["paths"]) - 1
    source = here["path"] if here else repo["path"] or repo["url"] or "(no clone yet)"
    return f"{source} and {others} more" if others > 0 else source


def _file_of(repo: Any) -> Any:
    """Return what its airside.toml sets, as it was last read here or else in its oldest clone."""
    path = local_repos.path_here(repo) or next(iter(repo["paths"]), None)
    return (path and path["file"]) or {}


def _checks(repo: Any) -> Any:
    return repo["checks"] or _file_of(repo).get("checks")


@command.command(name="list")
def list_repos(*, json: Json = False) -> None:
    """List the repositories."""
    columns: output.Columns = ("name", ("source", _source), "folder", ("checks", _checks))
    output.table(signin.connect().repos.each(), json, columns, "No repositories yet; run `airside repo add PATH`.")


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a repository's settings, its clones, and what comes from its airside.toml."""
    repo = repos.get(name)
    here = local_repos.path_here(repo)
    if here and (clone := local_repos.Clone.holding(Path(here["path"]))):
        here["file"] = clone.settings_file()
    file = _file_of(repo)

    def with_origin(setting: str) -> output.Column:
        value = output.word(repo[setting] or file.get(setting))
        origin = "overrides" if repo[setting] else "from"
        shown = f"{value}  ({origin} {local_repos.SETTINGS_FILE})" if setting in file else value
        return setting.replace("_", " "), lambda _: shown

    def clone_line(path: Any) -> output.Column:
        return "path", lambda _: f"{path['path']}  ({path['member']['name']}, on {path['machine'] or 'no machine yet'})"

    def secrets_line(own: Any) -> output.Column:
        return "setup env", lambda _: f"{output.word(own['names'])}  (on the machines of {own['member']['name']})"

    source = ["name", *map(clone_line, repo["paths"]), "url", "remote", "owner"]
    settings = map(with_origin, ("folder", "setup", "checks", "run", "copy_ignored"))
    secrets = ["setup_env", *map(secrets_line, repo["members_setup_env"])]
    output.details(repo, json, [*source, *settings, *secrets, "checkpoints", "network", "allowed_hosts"])
    if repo["url"] and not json:
        output.note(
            f"Settings that are empty here come from {local_repos.SETTINGS_FILE}, if its target branch has one."
        )


@command.command
def edit(
    repo: str,
    /,
    *,
    path: str | None = None,
    remote: str | None = None,
    unset_setup_env: list[str] | None = None,
    fields: Fields = NO_FIELDS,
    json: Json = False,
) -> None:
    """Change a repository's settings. An empty value clears one.

    Args:
        path: Where its clone on this machine is.
        remote: The remote by which other members' clones are recognised.
        unset_setup_env: The name of a setup secret to remove. May be repeated.
    """
    client, request = signin.connect(), fields.request() | clearable(remote=remote)
    if unset_setup_env:
        request["setup_env"] = dict.fromkeys(unset_setup_env) | request.get("setup_env", {})
    known = client.repos.get(repo)
    here = local_repos.path_here(known)
    clone = local_repos.Clone.require(Path(path)) if path else here and local_repos.Clone.holding(Path(here["path"]))
    folder = request.get("folder", known["folder"] if path else None)
    if clone and path and clone.within not in ("", folder):
        raise Problem(
            "invalid", f"{path} is inside the clone {clone.root}; give that, and set the folder with --folder."
        )
    _require_folder(clone or None, folder)
    if request or path is None:
        known = client.repos.edit(known["id"], request)
    if clone and path:
        known = client.post(repos.path(known["id"], "paths"), clone.allow())
        if not here:
            local_repos.tell_commands(known)
    if path == "":
        withdraw(known["id"], json=json)
    else:
        output.result(known, json, f"Changed the repository {known['name']}.")


@command.command
def withdraw(name: str, /, *, machine: str | None = None, json: Json = False) -> None:
    """Take one machine's clone out of a repository. Its files and branches stay.

    Args:
        machine: The machine that has the clone, or the clone's id. By default, this machine.
    """
    client = signin.connect()
    repo = client.repos.get(name)
    named = (
        path for path in repo["paths"] if machine and machine.lower() in (path["id"], (path["machine"] or "").lower())
    )
    path = next(named, None) if machine else local_repos.path_here(repo)
    if path is None:
        detail = f"{repo['name']} has no path on {machine or 'this machine'}; `airside repo show` lists its paths."
        raise Problem("path_not_found", detail)
    client.delete(repos.path(repo["id"], "paths", path["id"]))
    output.result(client.repos.get(repo["id"]), json, f"Withdrew {path['path']} from {repo['name']}.")


@command.command
def remove(name: str, /, *, json: Json = False) -> None:
    """Remove a repository from the workspace. Its files and branches stay."""
    repos.delete(name, json, "Removed")

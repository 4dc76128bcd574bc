"""Add, list and change repositories."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from cyclopts import App, Parameter

from airside_chassis.home import allow_local_repo
from airside_cli import local_repos, output, signin
from airside_cli.arguments import clearable, given, is_url, listed, pairs
from airside_cli.named import Named
from airside_cli.options import Json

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
    """

    name: str | None = None
    folder: str | None = None
    setup: str | None = None
    setup_env: list[str] | None = None
    check: list[str] | None = None
    run: str | None = None
    copy_ignored: list[str] | None = None
    checkpoints: bool | None = None

    def request(self) -> Any:
        lists = given(checks=listed(self.check), copy_ignored=listed(self.copy_ignored))
        secrets = pairs(self.setup_env, "--setup-env") or None
        texts = clearable(folder=self.folder, setup=self.setup, run=self.run)
        return given(name=self.name, checkpoints=self.checkpoints, setup_env=secrets) | lists | texts


NO_FIELDS = Fields()


@command.command
def add(path_or_url: str, /, *, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Add a repository: a folder on this machine, or a URL that any machine can clone."""
    client = signin.connect()
    if is_url(path_or_url):
        if path_or_url.startswith("file://"):
            allow_local_repo(Path(unquote(urlsplit(path_or_url).path)).resolve())
        repo = client.repos.create(fields.request() | {"url": path_or_url})
    else:
        repo = local_repos.add(client, Path(path_or_url), **fields.request())
    output.result(repo, json, f"Added {repo['name']} ({repo['path'] or repo['url']}).")


@command.command(name="list")
def list_repos(*, json: Json = False) -> None:
    """List the repositories."""
    columns: output.Columns = ("name", ("source", lambda repo: repo["path"] or repo["url"]), "checks")
    output.table(signin.connect().repos.each(), json, columns, "No repositories yet; run `airside repo add PATH`.")


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a repository's settings."""
    fields = (
        "name",
        "path",
        "url",
        "folder",
        "owner",
        "setup",
        "setup_env",
        "checks",
        "run",
        "copy_ignored",
        "checkpoints",
    )
    output.details(repos.get(name), json, fields)


@command.command
def edit(
    repo: str, /, *, unset_setup_env: list[str] | None = None, fields: Fields = NO_FIELDS, json: Json = False
) -> None:
    """Change a repository's settings. An empty value clears one, and --unset-setup-env NAME removes a secret."""
    request = fields.request()
    if unset_setup_env:
        request["setup_env"] = dict.fromkeys(unset_setup_env) | request.get("setup_env", {})
    repos.edit(repo, request, json)


@command.command
def remove(name: str, /, *, json: Json = False) -> None:
    """Remove a repository from the workspace. Its files and branches stay."""
    repos.delete(name, json, "Removed")

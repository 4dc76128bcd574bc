"""Add, list and change repositories."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from cyclopts import App

from airside_chassis.home import allow_local_repo
from airside_cli import local_repos, output, signin
from airside_cli.arguments import clearable, given, is_url, listed
from airside_cli.output import Json

command = App(name="repo", help=__doc__)


@command.command
def add(
    path_or_url: str,
    /,
    *,
    name: str | None = None,
    setup: str | None = None,
    check: list[str] | None = None,
    copy_ignored: list[str] | None = None,
    checkpoints: bool | None = None,
    json: Json = False,
) -> None:
    """Add a repository: a folder on this machine, or a URL that any machine can clone.

    Args:
        name: By default, the folder's name.
        setup: A command to run in each new worktree, such as `npm ci`.
        check: A command that the agent's work must pass. May be repeated.
        copy_ignored: An ignored file to copy into worktrees, such as .env. May be repeated.
        checkpoints: Whether work in progress is pushed to a URL's remote, so that it can move between machines.
    """
    settings = given(name=name, setup=setup, checks=check, copy_ignored=copy_ignored, checkpoints=checkpoints)
    client = signin.connect()
    if is_url(path_or_url):
        if path_or_url.startswith("file://"):
            allow_local_repo(Path(unquote(urlsplit(path_or_url).path)).resolve())
        repo = client.repos.create(settings | {"url": path_or_url})
    else:
        repo = local_repos.add(client, Path(path_or_url), **settings)
    output.result(repo, json, f"Added {repo['name']} ({repo['path'] or repo['url']}).")


@command.command(name="list")
def list_repos(*, json: Json = False) -> None:
    """List the repositories."""
    columns: dict[str, output.Column] = {"name": "name", "source": lambda r: r["path"] or r["url"], "checks": "checks"}
    output.table(signin.connect().repos.each(), json, columns, "No repositories yet; run `airside repo add PATH`.")


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a repository's settings."""
    fields = ("name", "path", "url", "owner", "setup", "checks", "copy_ignored", "checkpoints")
    output.details(signin.connect().repos.get(name), json, fields)


@command.command
def edit(
    repo: str,
    /,
    *,
    name: str | None = None,
    setup: str | None = None,
    check: list[str] | None = None,
    copy_ignored: list[str] | None = None,
    checkpoints: bool | None = None,
    json: Json = False,
) -> None:
    """Change a repository's settings. An empty value clears one."""
    lists = given(checks=listed(check), copy_ignored=listed(copy_ignored))
    changed = signin.connect().repos.edit(
        repo, given(name=name, checkpoints=checkpoints) | lists | clearable(setup=setup)
    )
    output.result(changed, json, f"Changed {changed['name']}.")


@command.command
def remove(name: str, /, *, json: Json = False) -> None:
    """Remove a repository from the workspace. Its files and branches stay."""
    client = signin.connect()
    repo = client.repos.get(name)
    client.repos.delete(repo["id"])
    output.result(repo, json, f"Removed {repo['name']}.")

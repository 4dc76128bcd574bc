"""Register OAuth apps, which act under their own name."""

from typing import Any, Literal

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import given, listed
from airside_cli.named import Named
from airside_cli.options import Flag, Json
from airside_client.transport import segment

command = App(name="app", help=__doc__)
apps = Named("apps", "app")

Scopes = list[Literal["read", "write"]] | None

_FIELDS = ("name", "client_id", "scopes", "owner", "redirect_uris")


def _credentials(app: Any, json: bool) -> None:
    output.details(app, json, ("name", "client_id", "client_secret"))
    if app["client_secret"] and not json:
        output.note("The secret is not shown again.")


@command.command
def create(
    name: str,
    /,
    *,
    redirect_uri: list[str] | None = None,
    scope: Scopes = None,
    public: Flag = False,
    json: Json = False,
) -> None:
    """Register an app, and print its credentials.

    Args:
        redirect_uri: Where members may be sent after they consent.
        public: It cannot keep a secret, as a desktop program cannot.
    """
    fields = given(name=name, redirect_uris=redirect_uri, scopes=scope, public=public)
    _credentials(signin.connect().post("apps", fields), json)


@command.command(name="list")
def list_apps(*, json: Json = False) -> None:
    """List the apps."""
    output.table(signin.connect().each("apps"), json, _FIELDS, "No apps yet; run `airside app create NAME`.")


@command.command
def edit(
    app: str,
    /,
    *,
    name: str | None = None,
    redirect_uri: list[str] | None = None,
    scope: Scopes = None,
    json: Json = False,
) -> None:
    """Change an app. Taking a scope away ends its tokens."""
    fields = given(name=name, redirect_uris=listed(redirect_uri), scopes=scope)
    output.details(signin.connect().patch(apps.path(app), fields), json, _FIELDS)


@command.command(name="new-secret")
def new_secret(name: str, /, *, json: Json = False) -> None:
    """Replace an app's secret, which ends its tokens."""
    _credentials(signin.connect().post(apps.path(name, "secret")), json)


@command.command
def delete(name: str, /, *, json: Json = False) -> None:
    """Delete an app. What it wrote stays."""
    apps.delete(name, json)


@command.command
def authorized(*, json: Json = False) -> None:
    """List the apps that you have let act for you."""
    output.table(signin.connect().each("authorizations"), json, ("name", "scopes", "created_at"), "None.")


@command.command
def revoke(name: str, /, *, json: Json = False) -> None:
    """Stop an app from acting for you."""
    signin.connect().delete(f"authorizations/{segment(name)}")
    output.result({"name": name}, json, f"{name} no longer acts for you.")

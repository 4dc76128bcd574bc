"""Create and revoke personal tokens."""

from typing import Literal

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.options import Json
from airside_client.transport import segment
from airside_protocol.states import Scope

command = App(name="token", help=__doc__)


@command.command
def create(
    name: str, /, *, scope: list[Scope] | None = None, days: float | Literal["never"] = 90, json: Json = False
) -> None:
    """Create a token that acts as you, and print it.

    Args:
        scope: The most that it may do; each includes those before it. By default, all that you may.
        days: How long until it expires, or `never`.
    """
    fields = given(name=name, scopes=scope) | {"expires_in_days": None if days == "never" else days}
    made = signin.connect().post("/tokens", fields)
    expiry = f"expires on {made['expires_at'][:10]}" if made["expires_at"] else "never expires"
    output.result(made, json, f"The token {expiry}, and is not shown again.\n\n  {made['token']}")


@command.command(name="list")
def list_tokens(*, json: Json = False) -> None:
    """List your tokens, and the browsers that are signed in as you."""
    expires: output.Column = ("expires", lambda token: (token["expires_at"] or "never")[:10])
    columns = (output.SHORT_ID, "kind", "name", "scopes", "current", expires)
    output.table(signin.connect().each("/tokens"), json, columns, "No tokens.")


@command.command
def revoke(name: str, /, *, json: Json = False) -> None:
    """End a token at once, by its name or id."""
    signin.connect().delete(f"/tokens/{segment(name)}")
    output.result({"name": name}, json, f"Revoked {name}.")

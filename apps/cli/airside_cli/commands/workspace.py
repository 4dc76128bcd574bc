"""Create, change and switch between workspaces."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import given, text_or_file
from airside_cli.options import Body, File, Json
from airside_client import Problem
from airside_client.transport import segment

command = App(name="workspace", help=__doc__)

_FIELDS = ("slug", "name", "key_prefix", "guidance")


@command.command(name="list")
def list_workspaces(*, json: Json = False) -> None:
    """List your workspaces."""
    client = signin.connect()
    current: output.Column = ("current", lambda workspace: workspace["slug"] == client.workspace.lower())
    columns = ("slug", "name", "role", current)
    output.table(client.get("/me")["workspaces"], json, columns, "You belong to no workspace; ask for an invitation.")


@command.command
def show(*, json: Json = False) -> None:
    """Show the current workspace."""
    client = signin.connect()
    output.details(client.get(f"/workspaces/{segment(client.workspace)}"), json, _FIELDS)


@command.command
def create(slug: str, /, *, name: str | None = None, key_prefix: str | None = None, json: Json = False) -> None:
    """Create a workspace, with you as its owner.

    Args:
        key_prefix: What its issues' keys start with. By default, AIR.
    """
    made = signin.connect().post("/workspaces", given(slug=slug, name=name, key_prefix=key_prefix))
    output.result(made, json, f"Created {made['name']}; switch to it with `airside workspace use {made['slug']}`.")


@command.command
def edit(*, name: str | None = None, guidance: Body = None, guidance_file: File = None, json: Json = False) -> None:
    """Change the current workspace.

    Args:
        guidance: What every agent is told with every task.
        guidance_file: Read the guidance from a file, or from standard input for `-`.
    """
    client, fields = signin.connect(), given(name=name, guidance=text_or_file(guidance, guidance_file))
    output.details(client.patch(f"/workspaces/{segment(client.workspace)}", fields), json, _FIELDS)


@command.command
def use(slug: str, /, *, json: Json = False) -> None:
    """Make this the workspace that commands act in."""
    saved = signin.saved()
    if not saved:
        raise Problem("not_signed_in", "No sign-in is saved; run `airside login URL`, or set AIRSIDE_WORKSPACE.")
    workspace = signin.connect().get(f"/workspaces/{segment(slug)}")
    signin.save(saved["url"], saved["token"], workspace["slug"])
    output.result(workspace, json, f"Commands now act in {workspace['name']}.")

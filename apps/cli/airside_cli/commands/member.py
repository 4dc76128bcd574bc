"""Invite people, set their roles, and change your own account."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.named import Named
from airside_cli.options import Json
from airside_client import Client
from airside_client.transport import segment
from airside_protocol.states import Role

command = App(name="member", help=__doc__)
members = Named("members", "member")


@command.command(name="list")
def list_members(*, json: Json = False) -> None:
    """List the members."""
    output.table(signin.connect().each("members"), json, ("name", "email", "role"), "No members.")


@command.command
def show(name: str = "me", /, *, json: Json = False) -> None:
    """Show a member, by default yourself."""
    output.details(members.get(name), json, ("name", "email", "role", "id", "joined_at"))


@command.command
def invite(note: str = "", /, *, role: Role = "member", days: float | None = None, json: Json = False) -> None:
    """Print a link that lets one person join.

    Args:
        note: Whom it is for, as a reminder in the list of invitations.
        days: How long it lasts. By default, a week.
    """
    made = signin.connect().post("invitations", given(note=note, role=role, expires_in_days=days))
    sentence = f"Send this link. It works once, in a browser or with `airside login`.\n\n  {made['url']}"
    output.result(made, json, sentence)


@command.command
def invitations(*, json: Json = False) -> None:
    """List the invitations that are still open."""
    columns = ("id", "role", "note", "invited_by", "expires_at")
    output.table(signin.connect().each("invitations"), json, columns, "No open invitations.")


@command.command
def uninvite(id: str, /, *, json: Json = False) -> None:
    """Withdraw an invitation."""
    signin.connect().delete(f"invitations/{segment(id)}")
    output.result({"id": id}, json, "Withdrew the invitation.")


@command.command(name="role")
def set_role(name: str, role: Role, /, *, json: Json = False) -> None:
    """Change a member's role."""
    member = signin.connect().patch(members.path(name), {"role": role})
    output.result(member, json, f"{member['name']}'s role is {role}.")


@command.command
def remove(name: str, /, *, json: Json = False) -> None:
    """Remove a member, which ends their access, machines and running tasks at once. Remove `me` to leave."""
    members.delete(name, json, "Removed")


@command.command(name="reset-link")
def reset_link(name: str, /, *, json: Json = False) -> None:
    """Print a link with which a member sets a new password. Using it ends their tokens and machines."""
    link = signin.connect().post(members.path(name, "reset-links"))
    output.result(link, json, link["url"])


def _proof(client: Client) -> dict[str, str]:
    return {"current_password": signin.ask_secret("Your current password")} if client.get("/me")["has_password"] else {}


@command.command
def edit(*, name: str | None = None, email: str | None = None, json: Json = False) -> None:
    """Change your own name or email."""
    client = signin.connect()
    me = client.patch("/me", given(name=name, email=email) | (_proof(client) if email else {}))
    output.details(me, json, ("name", "email"))


@command.command
def password(*, email: str | None = None, json: Json = False) -> None:
    """Set your own password, which signs your browsers out.

    Args:
        email: The email to sign in with, if you have none yet.
    """
    client = signin.connect()
    me = client.patch("/me", _proof(client) | given(email=email, password=signin.ask_new_password()))
    output.result(me, json, f"Sign in as {me['email']} with the new password.")

"""More people for a test's workspace, who join by invitation as anyone would."""

from airside_client import Client


def secret_of(link):
    return link["url"].partition("#")[2]


def add_member(workspace, name, role="member", **account):
    """A new person's Client. `workspace` is the fixture, or an admin's Client; `account` is `email` and `password`."""
    admin = getattr(workspace, "client", workspace)
    invitation = secret_of(admin.post("invitations", {"role": role}))
    acceptance = {"invitation": invitation, "name": name, "token_name": "tests", **account}
    return Client(admin.url, Client(admin.url, "").post("/invitations/accept", acceptance)["token"], admin.workspace)


def signed_in_as(client):
    """The `env` with which a Terminal's commands act as this client."""
    return {"AIRSIDE_URL": client.url, "AIRSIDE_TOKEN": client.token, "AIRSIDE_WORKSPACE": client.workspace}

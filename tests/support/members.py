"""More callers for a test's workspace: people who join by invitation, agents at work, and apps."""

import uuid

import httpx
import pytest

from airside_client import Client, Problem
from tests.support.board import script
from tests.support.stack import wait_for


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


def new_email():
    return f"{uuid.uuid4().hex[:10]}@example.com"


def refusal(call, *args, **options):
    """The code of the problem that a call raises."""
    with pytest.raises(Problem) as raised:
        call(*args, **options)
    return raised.value.code


def agent_at_work(client, daemon):
    """A Client with the token of a scripted agent, and its task, which runs until someone comments."""
    name = f"agent-{uuid.uuid4().hex[:8]}"
    client.agents.create({"name": name, "runtime": "scripted", "machine": daemon.name})
    # A whole token would be masked in the agent's output.
    body = script("shell echo $AIRSIDE_TOKEN | fold -w4", "wait-steer", "say Done.")
    key = client.issues.create({"title": "Hold a token", "body": body})["key"]
    client.issues.assign(key, to=name)
    [task] = client.tasks.all(issue=key)
    [printed] = wait_for(lambda: [a["result"] for a in client.sessions.activities(task["session_id"]) if a["result"]])
    return Client(client.url, "".join(printed.split()), client.workspace), task


def ask_for_tokens(client, app, **form):
    credentials = {"client_id": app["client_id"], "client_secret": app["client_secret"] or ""}
    return httpx.post(f"{client.url}/api/v1/oauth/token", data=credentials | form, timeout=60)


def app_client(client, app):
    """A Client that acts as a registered app, by its client credentials."""
    token = ask_for_tokens(client, app, grant_type="client_credentials").json()["access_token"]
    return Client(client.url, token, client.workspace)

"""Invitations, roles, removal, workspaces and the audit log."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from airside_client import Client, Problem
from tests.support.members import add_member, agent_at_work, app_client, new_email, refusal, secret_of
from tests.support.notices import settle
from tests.support.stack import wait_for


def open_feed(client):
    url = client.address("events").replace("http", "ws", 1)
    return connect(url, additional_headers={"Authorization": f"Bearer {client.token}"}, proxy=None, open_timeout=60)


def read_until_closed(socket):
    """Well within the minute after which a socket is checked anyway."""
    deadline = time.monotonic() + 45
    with pytest.raises(ConnectionClosed):
        while True:
            socket.recv(timeout=max(0, deadline - time.monotonic()))


def test_an_invitation_lets_one_person_in_with_its_role(workspace):
    nobody = Client(workspace.url, "")
    invitation = {"invitation": secret_of(workspace.client.post("invitations", {"role": "admin", "note": "Ada"}))}
    assert nobody.post("/invitations/preview", invitation)["slug"] == workspace.slug
    assert [open["note"] for open in workspace.client.all("invitations")] == ["Ada"]

    assert refusal(nobody.post, "/invitations/accept", invitation | {"name": "Ada", "email": "no address"}) == "invalid"
    token = nobody.post("/invitations/accept", invitation | {"name": "Ada", "token_name": "laptop"})["token"]

    [joined] = Client(workspace.url, token).get("/me")["workspaces"]
    assert (joined["slug"], joined["role"]) == (workspace.slug, "admin")
    assert workspace.client.get("members/ADA")["id"] == joined["member_id"]
    assert refusal(nobody.post, "/invitations/accept", invitation | {"name": "Eve"}) == "invalid_invitation"


def test_an_invitation_ends_when_withdrawn_expired_or_its_maker_is_demoted(workspace):
    owner, ada = workspace.client, add_member(workspace, "Ada", "admin")
    withdrawn, orphaned = owner.post("invitations", {}), ada.post("invitations", {})
    expired = owner.post("invitations", {"expires_in_days": 1e-6})
    owner.delete(f"invitations/{withdrawn['id']}")
    owner.patch("members/Ada", {"role": "member"})
    wait_for(lambda: not owner.all("invitations"))
    for invitation in (withdrawn, orphaned, expired):
        acceptance = {"invitation": secret_of(invitation), "name": "Eve"}
        assert refusal(Client(workspace.url, "").post, "/invitations/accept", acceptance) == "invalid_invitation"


def test_a_member_cannot_change_their_role_with_an_invitation(workspace):
    mo = add_member(workspace, "Mo")
    invitation = {"invitation": secret_of(workspace.client.post("invitations", {"role": "owner"}))}
    assert refusal(mo.post, "/invitations/accept", invitation) == "already_member"
    assert len(workspace.client.all("invitations")) == 1


def test_only_owners_make_change_or_remove_owners(workspace):
    ada, mo, _ = (
        add_member(workspace, "Ada", "admin"),
        add_member(workspace, "Mo"),
        add_member(workspace, "Oz", "owner"),
    )
    assert refusal(ada.patch, "members/me", {"role": "owner"}) == "owners_only"
    assert refusal(ada.patch, "members/Oz", {"role": "member"}) == "owners_only"
    assert refusal(ada.delete, "members/Oz") == "owners_only"
    assert refusal(ada.post, "invitations", {"role": "owner"}) == "owners_only"
    assert refusal(mo.delete, "members/Ada") == "admins_only"
    assert ada.patch("members/Mo", {"role": "admin"})["role"] == "admin"


def test_the_last_owner_stays_even_when_two_leave_at_once(workspace):
    assert refusal(workspace.client.delete, "members/me") == "last_owner"
    assert refusal(workspace.client.patch, "members/me", {"role": "admin"}) == "last_owner"

    def leave(client):
        try:
            return client.delete("members/me") or "left"
        except Problem as problem:
            return problem.code

    with ThreadPoolExecutor() as threads:
        outcomes = threads.map(leave, [workspace.client, add_member(workspace, "Oz", "owner")])
    assert sorted(outcomes) == ["last_owner", "left"]


def test_removing_a_member_ends_their_tokens_sockets_machines_and_tasks(workspace, start_daemon):
    owner, bea = workspace.client, add_member(workspace, "Bea", "admin")
    daemon = start_daemon(bea)
    agent, task = agent_at_work(bea, daemon)
    app = app_client(bea, bea.post("apps", {"name": "Hers"}))
    with open_feed(bea) as her_feed, open_feed(app) as apps_feed:
        her_feed.recv(60), apps_feed.recv(60)
        owner.delete("members/Bea")
        read_until_closed(her_feed)
        read_until_closed(apps_feed)

    assert [refusal(client.get, "issues") for client in (bea, agent, app)] == ["invalid_token"] * 3
    assert owner.machines.all() == []
    assert owner.tasks.get(task["id"])["status"] == "cancelled"
    assert owner.issues.get(task["issue"])["delegated_by"]["name"] == "Bea"
    daemon.process.wait(60)


def test_someone_removed_keeps_their_other_workspace_and_returns_as_the_same_actor(stack, workspace):
    other, bea = stack.new_workspace(), add_member(workspace, "Bea")
    member_id = bea.get("members/me")["id"]
    bea.post("/invitations/accept", {"invitation": secret_of(other.client.post("invitations", {}))})
    workspace.client.delete("members/Bea")
    assert refusal(bea.get, "issues") == "workspace_not_found"
    assert [joined["slug"] for joined in bea.get("/me")["workspaces"]] == [other.slug]

    bea.post("/invitations/accept", {"invitation": secret_of(workspace.client.post("invitations", {}))})
    assert bea.get("members/me")["id"] == member_id


def test_revoking_a_token_closes_its_sockets_and_no_others(workspace):
    mo = add_member(workspace, "Mo")
    spare = Client(mo.url, mo.post("/tokens", {"name": "spare"})["token"], mo.workspace)
    with open_feed(mo) as kept, open_feed(spare) as ended:
        kept.recv(60), ended.recv(60)
        mo.delete("/tokens/SPARE")
        read_until_closed(ended)
        mo.issues.create({"title": "Still listening"})
        wait_for(lambda: "Still listening" in kept.recv(60))
    assert refusal(spare.get, "/me") == "invalid_token"


def test_workspace_settings_and_who_may_create_one(workspace):
    edited = workspace.client.patch(f"/workspaces/{workspace.slug}", {"name": "Hangar", "guidance": "Test first."})
    assert (edited["name"], edited["guidance"]) == ("Hangar", "Test first.")
    assert refusal(workspace.client.post, "/workspaces", {"slug": "sign-in"}) == "slug_taken"
    oz = add_member(workspace, "Oz", "owner")
    assert oz.get("/me")["can_create_workspaces"] is False
    assert refusal(oz.post, "/workspaces", {"slug": "his-own"}) == "owners_only"


def test_the_audit_log_has_security_acts_which_other_members_feeds_do_not(workspace):
    owner, email = workspace.client, new_email()
    mo = add_member(workspace, "Mo", email=email)
    pia = add_member(workspace, "Pia")
    settle(workspace.stack)  # or she might hear of her own token
    feed = pia.events()
    next(feed)
    mo.post("/tokens", {"name": "deploy"})
    refusal(Client(mo.url, "").post, "/sign-in", {"email": email, "password": "wrong"})
    mo.post("machines", {"name": "laptop"})
    mo.issues.create({"title": "Not for the audit log"})
    mo.agents.create({"name": "bot", "runtime": "scripted"})

    heard = []
    while "agent.created" not in heard:
        heard.append(next(feed)["type"])
    assert not {"token.created", "sign_in.failed"} & set(heard)
    assert [(entry["type"], entry["actor"]["name"], entry["subject"]) for entry in owner.all("audit", limit=2)[:4]] == [
        ("agent.created", "Mo", "bot"),
        ("machine.created", "Mo", "laptop"),
        ("sign_in.failed", "Airside", "Mo"),
        ("token.created", "Mo", "deploy"),
    ]
    assert [entry["subject"] for entry in owner.all("audit", type="token", actor="mo")] == ["deploy", "tests"]

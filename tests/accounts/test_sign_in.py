"""Passwords, cookies, reset links and personal tokens."""

import httpx
import pytest

from airside_client import Client
from tests.support.members import add_member, new_email, refusal, secret_of
from tests.support.stack import wait_for

PASSWORD = "correct horse 電池"


@pytest.fixture
def browser(stack):
    with httpx.Client(base_url=f"{stack.url}/api/v1", timeout=60) as http:
        yield http


@pytest.fixture
def nobody(stack):
    return Client(stack.url, "")


def with_token(client, **fields):
    return Client(client.url, client.post("/tokens", {"name": "made", **fields})["token"], client.workspace)


def test_a_password_signs_a_browser_in_until_it_signs_out(workspace, browser, nobody):
    email = new_email()
    add_member(workspace, "Mo", email=email, password=PASSWORD)
    for wrong in ({"email": email, "password": "wrong"}, {"email": new_email(), "password": PASSWORD}):
        assert refusal(nobody.post, "/sign-in", wrong) == "wrong_password"

    answer = browser.post("/sign-in", json={"email": email.upper(), "password": PASSWORD})
    assert answer.json() == {"token": None, "workspace": workspace.slug}
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert browser.get("/me").json()["name"] == "Mo"
    assert browser.post("/tokens", json={"name": "x"}, headers={"Origin": "http://localhost:1"}).status_code == 403

    cookie = browser.cookies["airside"]
    browser.post("/sign-out")
    assert not browser.cookies
    assert refusal(Client(workspace.url, cookie).get, "/me") == "invalid_token"


def test_changing_a_password_or_email_needs_the_current_password_and_signs_browsers_out(workspace, browser, nobody):
    mo, email = add_member(workspace, "Mo", email=new_email(), password=PASSWORD), new_email()
    browser.post("/sign-in", json={"link": secret_of(mo.post("/sign-in-links"))}).raise_for_status()
    assert refusal(mo.patch, "/me", {"email": email}) == "wrong_password"
    assert refusal(mo.patch, "/me", {"password": "another long one", "current_password": "wrong"}) == "wrong_password"
    assert refusal(mo.patch, "/me", {"password": "short", "current_password": PASSWORD}) == "invalid"

    mo.patch("/me", {"name": "Maurice", "email": email, "password": "another long one", "current_password": PASSWORD})
    assert browser.get("/me").status_code == 401
    assert mo.get("members/maurice")["email"] == email
    assert refusal(nobody.post, "/sign-in", {"email": email, "password": PASSWORD}) == "wrong_password"
    assert nobody.post("/sign-in", {"email": email, "password": "another long one", "token_name": "new"})["token"]


def test_a_reset_link_works_once_and_gives_no_way_onto_the_members_machines(workspace, nobody):
    mo = add_member(workspace, "Mo", email=new_email())
    mo.post("machines", {"name": "private"})
    reset = {"link": secret_of(workspace.client.post("members/Mo/reset-links")), "password": PASSWORD}
    assert refusal(nobody.post, "/sign-in", {"link": reset["link"]}) == "invalid_link"
    assert refusal(Client(mo.url, reset["link"]).get, "/me") == "invalid_token"

    token = nobody.post("/password-resets", reset | {"token_name": "again"})["token"]
    assert Client(mo.url, token).get("/me")["has_password"]
    assert refusal(mo.get, "/me") == "invalid_token"
    assert workspace.client.machines.all() == []
    assert refusal(nobody.post, "/password-resets", reset) == "invalid_link"


def test_a_reset_link_reaches_no_further_than_its_maker(stack, workspace, nobody):
    ada, mo = add_member(workspace, "Ada", "admin"), add_member(workspace, "Mo", email=new_email())
    add_member(workspace, "Oz", "owner")
    assert refusal(ada.post, "members/Oz/reset-links") == "beyond_your_workspaces"

    made_before = secret_of(ada.post("members/Mo/reset-links"))
    mo.post("/invitations/accept", {"invitation": secret_of(stack.new_workspace().client.post("invitations", {}))})
    assert refusal(ada.post, "members/Mo/reset-links") == "beyond_your_workspaces"
    reset = {"link": made_before, "password": PASSWORD}
    assert refusal(nobody.post, "/password-resets", reset) == "beyond_your_workspaces"
    assert mo.get("/me")["has_password"] is False


def test_a_token_does_only_what_its_scopes_allow(workspace):
    ada = add_member(workspace, "Ada", "admin")
    reader, writer = with_token(ada, scopes=["read"]), with_token(ada, scopes=["write"])
    assert refusal(reader.issues.create, {"title": "No"}) == "missing_scope"
    assert reader.issues.get(writer.issues.create({"title": "Yes"})["key"])["title"] == "Yes"
    assert refusal(writer.post, "invitations", {}) == "admins_only"
    assert refusal(writer.post, "/tokens", {"name": "wider", "scopes": ["admin"]}) == "missing_scope"
    assert refusal(writer.post, "/sign-in-links") == "missing_scope"
    assert refusal(ada.delete, "/tokens/made") == "ambiguous_name"
    assert reader.get("/me")["scopes"] == ["read"]


def test_a_token_expires(workspace):
    mo = add_member(workspace, "Mo")
    brief = with_token(mo, expires_in_days=1e-6)
    wait_for(lambda: len(mo.all("/tokens")) == 1)
    assert refusal(brief.get, "issues") == "invalid_token"


def test_nothing_made_with_an_expiring_token_outlives_it(workspace, browser):
    add_member(workspace, "Mo")
    brief = with_token(add_member(workspace, "Ada", "admin"), expires_in_days=1)
    browser.post("/sign-in", json={"link": secret_of(brief.post("/sign-in-links"))})
    browser.post("/tokens", json={"name": "by way of a browser", "expires_in_days": None})
    brief.post("/tokens", {"name": "directly", "expires_in_days": None})

    _, *made = brief.all("/tokens")
    assert [token["expires_at"] for token in made] == [made[0]["expires_at"]] * 4
    assert browser.patch("/me", json={"email": new_email(), "password": PASSWORD}).json()["code"] == "limited_token"
    assert refusal(brief.post, "apps", {"name": "Lasting"}) == "limited_token"
    assert refusal(brief.post, "members/Mo/reset-links") == "limited_token"

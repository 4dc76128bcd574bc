"""The pages outside a workspace."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from airside_cli.stack.browser import sign_in_link
from tests.support import oidc_provider
from tests.support.members import add_member, new_email
from tests.support.stack import wait_for
from tests.web.accessibility import serious_findings
from tests.web.chromium import OTHER_HOST, new_context
from tests.web.finding import button, field, tile

pytestmark = pytest.mark.xdist_group("web")

PASSWORD = " correct horse battery "


def sign_in_with(page, email, password):
    field(page, "Email").fill(email)
    field(page, "Password").fill(password)
    page.keyboard.press("Enter")


def expect_inside(page, name):
    expect(page.get_by_role("navigation", name="Main")).to_contain_text(name)


def test_an_invited_member_joins_and_sees_changes_live(visit, new_page, client):
    issue = client.issues.create({"title": "Before"})
    owner = visit(client, "/settings/members")
    button(owner, "Invite someone").click()
    field(owner, "Who it is for").fill("For Bea")
    button(owner, "Create link").click()
    link = owner.get_by_role("dialog").locator("code").inner_text()
    button(owner, "Got it").click()
    expect(owner.get_by_role("table", name="Invitations")).to_contain_text("For Bea")

    bea = new_page()
    bea.goto(link)
    field(bea, "Your name").fill("Bea")
    assert serious_findings(bea) == []
    sign_in_with(bea, new_email(), PASSWORD)
    bea.get_by_role("link", name="Issues", exact=True).click()
    expect(tile(bea, issue)).to_contain_text("Before")
    client.issues.edit(issue["key"], {"title": "After"})
    expect(tile(bea, issue)).to_contain_text("After")
    expect(owner.get_by_text("No open invitations")).to_be_visible()

    bea.get_by_role("link", name="Settings").click()
    bea.get_by_role("link", name="Members").click()
    expect(bea.get_by_role("table", name="Members")).to_contain_text("Bea")
    expect(button(bea, "Invite someone").or_(bea.get_by_role("link", name="Audit log"))).to_have_count(0)

    button(owner.get_by_role("row", name="Bea"), "More actions").click()
    owner.get_by_role("menuitem", name="Remove").click()
    button(owner, "Remove").click()
    expect(bea.get_by_role("heading", name="Sign in to Airside")).to_be_visible()
    bea.goto(link)
    expect(bea.get_by_role("heading", name="This invitation does not work")).to_be_visible()


@pytest.mark.parametrize("host", ["127.0.0.1", OTHER_HOST])
def test_a_password_signs_in_and_leads_back_to_the_page_that_asked(new_page, client, host):
    add_member(client, "Bea", email=(email := new_email()), password=PASSWORD)
    issue, page = client.issues.create({"title": "Before"}), new_page()
    page.goto(f"{client.url}/{client.workspace}/issues".replace("127.0.0.1", host))
    sign_in_with(page, email, PASSWORD.strip())
    expect(page.get_by_role("alert")).to_have_text("The email or the password is wrong.")
    expect(field(page, "Email")).to_have_value(email)

    sign_in_with(page, email, PASSWORD)
    expect(tile(page, issue)).to_contain_text("Before")
    assert page.evaluate("isSecureContext") == (host != OTHER_HOST)
    client.issues.edit(issue["key"], {"title": "After"})
    expect(tile(page, issue)).to_contain_text("After")


def test_a_link_works_once_and_never_leads_to_another_site(new_page, client):
    link, first, second = sign_in_link(add_member(client, "Bea")), new_page(), new_page()
    first.goto(link.replace("#", f"?next=//{OTHER_HOST}:{urlsplit(link).port}/#"))
    expect(first).to_have_url(f"{client.url}/{client.workspace}")

    second.goto(link)
    expect(second.get_by_role("alert")).to_be_visible()
    expect(second).to_have_url(f"{client.url}/sign-in")
    assert serious_findings(second) == []


def test_a_reset_link_sets_a_password(new_page, client):
    add_member(client, "Bea", email=(email := new_email()), password="the forgotten one")
    page = new_page()
    page.goto(client.post("members/Bea/reset-links")["url"])
    field(page, "New password").fill(PASSWORD)
    assert serious_findings(page) == []
    button(page, "Set password").click()
    expect_inside(page, "Bea")
    assert httpx.post(
        f"{client.url}/api/v1/sign-in", json={"email": email, "password": PASSWORD}, timeout=60
    ).is_success


def test_an_app_is_allowed_after_signing_in_and_can_be_revoked(new_page, client):
    bea = add_member(client, "Bea", email=(email := new_email()), password=PASSWORD)
    back = f"{client.url}/healthz"
    app = client.post("apps", {"name": "<b id=planted>Robot", "redirect_uris": [back]})
    asked = {"client_id": app["client_id"], "redirect_uri": back, "response_type": "code", "state": "a&b"}
    asked |= {"code_challenge": "c" * 43, "code_challenge_method": "S256"}
    page = new_page()
    page.goto(f"{client.url}/oauth/authorize?{urlencode(asked)}")
    sign_in_with(page, email, PASSWORD)
    expect(page.get_by_role("heading", name="Connect")).to_have_text("Connect <b id=planted>Robot?")
    assert serious_findings(page) == []
    button(page, "Allow").click()
    page.wait_for_url(f"{back}?*")
    answer = parse_qs(urlsplit(page.url).query)
    assert answer["state"] == ["a&b"]
    assert answer["code"]

    page.goto(f"{client.url}/{client.workspace}/settings/tokens")
    button(page.get_by_role("row", name="Robot"), "More actions").click()
    page.get_by_role("menuitem", name="Revoke").click()
    button(page, "Revoke").click()
    expect(page.get_by_text("No apps")).to_be_visible()
    assert bea.all("authorizations") == []


def test_a_workspace_is_created_and_switched_from(visit, client):
    page = visit(client)
    page.goto(f"{client.url}/new-workspace")
    field(page, "Name").fill(f"Team {client.workspace}")
    assert serious_findings(page) == []
    button(page, "Create workspace").click()
    expect(page).to_have_url(f"{client.url}/team-{client.workspace}")
    button(page, f"Team {client.workspace}").click()
    page.get_by_role("menuitem", name=client.workspace, exact=True).click()
    expect(page).to_have_url(f"{client.url}/{client.workspace}")


def test_single_sign_on_needs_an_invitation_and_then_lets_in(browser, new_stack):
    with oidc_provider.running() as issuer, new_context(browser) as context:
        settings = {"ISSUER": issuer, "CLIENT_ID": "airside", "CLIENT_SECRET": "not a secret", "NAME": "Example ID"}
        stack = new_stack(env={f"AIRSIDE_OIDC_{name}": value for name, value in settings.items()}, args=["--no-daemon"])
        wait_for(lambda: oidc_provider.answers(issuer))
        httpx.put(f"{issuer}/users/sam", json={"name": "Sam Lee"}, timeout=60).raise_for_status()
        page = context.new_page()
        # The provider's own page loads its style from a hosted service.
        page.route(re.compile("^https://"), lambda route: route.abort())

        def continue_as_sam(url):
            page.goto(url)
            button(page, "Continue with Example ID").click()
            page.locator("input[name=sub][type=text]").fill("sam")
            page.keyboard.press("Enter")

        continue_as_sam(f"{stack.url}/sign-in")
        expect(page.get_by_role("alert")).to_contain_text("Ask an admin for an invitation")
        continue_as_sam(stack.client.post("invitations", {})["url"])
        expect_inside(page, "Sam Lee")

import io
import zipfile

import pytest
from playwright.sync_api import expect

from airside_client import Client
from tests.support.members import add_member, new_email, refusal
from tests.support.receiver import Receiver
from tests.support.stack import wait_for
from tests.web.accessibility import serious_findings
from tests.web.finding import button, field

pytestmark = pytest.mark.xdist_group("web")

MARKUP = "<img src=x id=planted onerror=alert(1)>"


def dialog(page):
    """Not a toast, which has the same role."""
    return page.locator("[role=dialog][data-open]")


def choose(page, row, item):
    button(page.get_by_role("row", name=row), "More actions").click()
    page.get_by_role("menuitem", name=item).click()


def submit(page):
    page.keyboard.press("Control+Enter")
    dialog(page).wait_for(state="detached")


def type_pair(page, name, value):
    page.keyboard.insert_text(name)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(value)


def upload_skill(page, description):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as folder:
        folder.writestr("style/SKILL.md", f"---\nname: style\ndescription: {description}\n---\nBe brief.")
    button(page, "Upload skills").click()
    file = {"name": "style.zip", "mimeType": "application/zip", "buffer": archive.getvalue()}
    page.get_by_label("Zip archive").set_input_files(file)
    submit(page)


def test_an_agent_is_given_a_skill_and_secrets_that_are_kept_but_never_shown(visit, client, start_daemon):
    start_daemon(client)
    page = visit(client, "/settings/skills")
    upload_skill(page, "First")
    upload_skill(page, "Second")
    choose(page, "style", "Versions")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download version 1").click()
    with zipfile.ZipFile(download.value.path()) as saved:
        assert b"First" in saved.read(saved.namelist()[0])
    button(dialog(page), "Close").click()

    page.get_by_role("link", name="Agents").click()
    button(page, "New agent").click()
    field(page, "Name").fill("Scout")
    page.get_by_label("Runtime").select_option("scripted")
    page.get_by_role("checkbox", name="style").check()
    page.get_by_label("Version of style").select_option("1")
    page.get_by_text("Machines, secrets and tools").click()
    for name, value in {"AIRSIDE_SCRIPT": "shell true\nsay Still here.", "SPARE": "hush-hush"}.items():
        button(page, "Add variable").click()
        type_pair(page, name, value)
    button(page, "Add server").click()
    type_pair(page, "docs", "{")
    button(page, "Create").click()
    expect(page.get_by_role("alert")).to_contain_text("docs are not valid JSON")
    assert serious_findings(page) == []
    field(page, "MCP servers: value").fill('{"type": "http", "url": "http://127.0.0.1:9/"}')
    submit(page)
    agent = client.agents.get("Scout")
    assert (agent["env"], agent["mcp_servers"]) == (["AIRSIDE_SCRIPT", "SPARE"], ["docs"])
    assert client.get("skills/style")["agents"] == [{"id": agent["id"], "name": "Scout", "version": 1}]

    page.get_by_role("button", name="Scout").click()
    expect(field(page, "SPARE: value")).to_have_value("")
    button(page.get_by_role("group", name="Environment variables"), "Remove").last.click()
    button(page.get_by_role("group", name="MCP servers"), "Remove").click()
    field(page, "Instructions").fill("Be brief.")
    submit(page)
    changes = {"env": ["AIRSIDE_SCRIPT"], "mcp_servers": [], "instructions": "Be brief."}
    assert client.agents.get("Scout") == agent | changes

    key = client.issues.create({"title": "Check"})["key"]
    client.issues.assign(key, to="Scout")
    page.goto(f"issues/{key}")
    expect(page.get_by_role("log")).to_contain_text("Still here.")


def test_a_token_is_made_by_keyboard_shown_once_and_revoked(visit, client):
    page = visit(add_member(client, "Bea"), "/settings/tokens")
    page.get_by_text("This browser").wait_for()
    page.keyboard.press("n")
    expect(field(page, "Name")).to_be_focused()
    page.keyboard.type("Reports")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Control+Enter")
    token = dialog(page).locator("code").inner_text()
    assert serious_findings(page) == []
    button(page, "Got it").press("Enter")
    expect(page.get_by_role("row", name="Reports")).to_contain_text("Read only")
    assert token not in page.content()
    reader = Client(client.url, token, client.workspace)
    assert reader.get("/me")["scopes"] == ["read"]

    choose(page, "Reports", "Revoke")
    button(page, "Revoke").click()
    # The closing dialog hides every row for a moment.
    expect(page.get_by_role("row", name="Reports", include_hidden=True)).to_have_count(0)
    assert refusal(reader.get, "/me") == "invalid_token"


def test_a_member_sets_a_password_and_chooses_notifications(visit, client):
    bea = add_member(client, "Bea")
    page = visit(bea, "/settings/notifications")
    for name, checked in (("Push: Someone comments", True), ("Push: An agent asks a question", False)):
        box = page.get_by_role("checkbox", name=name)
        box.click()  # `check` would not wait for the query cache, which repaints a tick later
        expect(box).to_be_checked(checked=checked)
    wait_for(lambda: {"comment", "question"} & set(bea.get("notifications")["push"]) == {"comment"})

    page.get_by_role("link", name="Profile").click()
    button(page, "Set password").click()
    field(page, "Email").fill(email := new_email())
    field(page, "New password").fill("correct horse battery")
    submit(page)
    expect(button(page, "Change password")).to_be_visible()
    assert Client(client.url, "").post("/sign-in", {"email": email, "password": "correct horse battery"})


def test_a_refusal_is_shown_in_place_and_loses_nothing(visit, client):
    client.post("labels", {"name": "Bug"})
    page = visit(client, "/settings/labels")
    button(page, "New label").click()
    field(page, "Name").fill("bug")
    page.keyboard.press("Enter")
    expect(dialog(page).get_by_role("alert")).to_be_visible()
    expect(field(page, "Name")).to_have_value("bug")
    page.keyboard.type("s")
    submit(page)
    assert sorted(label["name"].lower() for label in client.all("labels")) == ["bug", "bugs"]

    page.get_by_role("link", name="General").click()
    button(page, "Leave").click()
    button(dialog(page), "Leave").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("is the only owner")


def test_every_section_keeps_text_as_text_and_passes_axe(visit, client):
    admin = add_member(client, MARKUP, role="admin")
    admin.patch(f"/workspaces/{client.workspace}", {"guidance": MARKUP})
    admin.post("/tokens", {"name": MARKUP})
    admin.post("invitations", {"note": MARKUP})
    admin.post("agents", {"name": "Scout", "runtime": "scripted", "instructions": MARKUP})
    page, findings = visit(admin, "/settings/skills"), {}
    upload_skill(page, MARKUP)
    forms = {
        "Statuses": {},
        "Labels": {},
        "Projects": {"Notes": MARKUP},
        "OAuth apps": {"Name": f"{MARKUP} app", "Redirect URIs": "https://app.example.com/back"},
        "Repositories": {"Name": "app", "Git URL": "https://git.invalid/app.git", "Checks": f"{MARKUP}\n\nmake"},
    }
    others = ["Profile", "Notifications", "Tokens", "General", "Members", "Agents", "Skills", "Audit log"]
    for name in [*forms, *others]:
        page.get_by_role("navigation", name="Settings").get_by_role("link", name=name).click()
        section = page.get_by_role("region", name="Workspace" if name == "General" else name).first
        if name in forms:
            section.get_by_role("button").first.click()
            for label, text in ({"Name": MARKUP} | forms[name]).items():
                field(page, label).fill(text)
            button(page, "Create").click()
            if name == "OAuth apps":
                button(page, "Got it").click()
            dialog(page).wait_for(state="detached")
        if name == "Profile":
            expect(field(section, "Your name")).to_have_value(MARKUP)
        else:
            expect(section).to_contain_text("Apprise" if name == "Notifications" else MARKUP)
        expect(page.locator("#planted")).to_have_count(0)
        findings[name] = serious_findings(page)

    assert {name: found for name, found in findings.items() if found} == {}
    assert client.repos.get("app")["checks"] == [MARKUP, "make"]


def test_a_webhook_is_tested_and_its_deliveries_are_listed(visit, new_stack):
    client = new_stack(env={"AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1"}, args=["--no-daemon"]).client
    page = visit(client, "/settings/webhooks")
    with Receiver() as receiver:
        button(page, "New webhook").click()
        for label, text in {"Name": MARKUP, "URL": f"{receiver.url}/in", "Events": "issue.*, task.failed"}.items():
            field(page, label).fill(text)
        button(page, "Create").click()
        button(page, "Got it").click()
        expect(page.get_by_role("table", name="Webhooks")).to_contain_text(MARKUP)
        assert client.all("webhooks")[0]["events"] == ["issue.*", "task.failed"]
        assert serious_findings(page) == []

        choose(page, MARKUP, "Send a test")
        expect(page.get_by_role("table", name="Deliveries")).to_contain_text("HTTP 200")
        assert serious_findings(page) == []
        button(page, "Send again").click()
        receiver.wait("/in", count=2)

import pytest
from playwright.sync_api import expect

from tests.support.members import add_member
from tests.support.stack import wait_for
from tests.web.finding import button, field

pytestmark = pytest.mark.xdist_group("web")


def test_notices_arrive_live_and_are_read_unsubscribed_and_archived(visit, client):
    bea = add_member(client, "Bea")
    key = client.issues.create({"title": "Name the boat"})["key"]
    inbox = visit(bea, "/inbox")
    expect(inbox.get_by_text("No notices")).to_be_visible()

    client.issues.comment(key, "Any ideas, @Bea?")
    expect(inbox.get_by_role("link", name="Inbox 1")).to_be_visible()
    inbox.get_by_role("link", name="mentioned you").click()
    expect(inbox.get_by_role("article", name="Comment by")).to_contain_text("Any ideas, @Bea?")
    expect(inbox.get_by_role("link", name="Inbox", exact=True)).to_be_visible()

    button(inbox, "Unsubscribe").click()
    wait_for(lambda: not bea.get(f"issues/{key}/subscription")["subscribed"])
    button(inbox, "Archive").click()
    expect(inbox.get_by_text("No notices")).to_be_visible()
    wait_for(lambda: bea.all("inbox", archived=True))
    button(inbox, "Archived").click()
    inbox.get_by_role("link", name="mentioned you").click()
    expect(field(inbox, "Title")).to_have_value("Name the boat")


def test_the_picker_says_why_an_agent_cannot_be_chosen(visit, client):
    client.agents.create({"name": "Butler", "runtime": "scripted", "private": True})
    key = client.issues.create({"title": "Serve the tea"})["key"]
    page = visit(add_member(client, "Bea"), f"/issues/{key}")

    button(page, "Delegate").click()
    expect(page.get_by_role("option", name="Butler", disabled=True)).to_contain_text("private")

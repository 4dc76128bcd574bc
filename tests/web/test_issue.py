import pytest
from playwright.sync_api import expect

from tests.support.stack import wait_for
from tests.web.finding import button, field, pick

pytestmark = pytest.mark.xdist_group("web")

PASTE_A_PICTURE = """async (field) => {
    const canvas = new OffscreenCanvas(12, 12);
    canvas.getContext("2d");
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([await canvas.convertToBlob()], "shot.png", { type: "image/png" }));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


def test_description_threads_reactions_and_relations(visit, client):
    blocker = client.issues.create({"title": "Order the bricks"})
    key = client.issues.create({"title": "Build a wall"})["key"]
    page = visit(client, f"/issues/{key}")

    button(page, "Add a description…").click()
    field(page, "Description").fill(f"**Tall**, after {blocker['key']}")
    field(page, "Description").evaluate(PASTE_A_PICTURE)
    wait_for(lambda: "![shot.png]" in field(page, "Description").input_value())
    button(page, "Save").click()
    expect(page.locator("strong")).to_have_text("Tall")
    expect(page.get_by_role("img", name="shot.png")).to_have_js_property("naturalWidth", 12)

    field(page, "Write a comment").fill("How tall?")
    button(page, "Send the comment").click()
    button(page, "React").click()
    button(page, "👍").click()
    button(page, "Reply").click()
    field(page, "Write a reply").fill("Two metres.")
    button(page, "Send the reply").click()

    button(page, "Add sub-issue").click()
    field(page.get_by_role("dialog"), "Title").fill("Mix the mortar")
    button(page, "Create issue").click()
    button(page, "Add blocker").click()
    page.get_by_role("option", name="Order the bricks").click()
    pick(page, "p", "High")
    expect(page.get_by_role("region", name="Timeline")).to_contain_text("set the priority to High")

    page.reload()
    expect(button(page, "👍 1")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("link", name="Mix the mortar")).to_be_visible()
    expect(page.get_by_role("link", name="Order the bricks")).to_be_visible()
    question, reply = client.issues.comments(key)
    assert (reply["body"], reply["parent_id"]) == ("Two metres.", question["id"])


def test_deleting_asks_first(visit, client):
    key = client.issues.create({"title": "Build a wall"})["key"]
    client.post(f"issues/{key}/comments", {"body": "How tall?"})
    page = visit(client, f"/issues/{key}")

    def delete(menu, answer):
        button(page, menu).click()
        page.get_by_role("menuitem", name="Delete").click()
        button(page.get_by_role("dialog"), answer).click()
        expect(page.get_by_role("dialog")).to_have_count(0)

    delete("Issue actions", "Cancel")
    page.get_by_text("How tall?").hover()
    delete("More actions", "Delete")
    expect(page.get_by_text("How tall?")).to_have_count(0)
    delete("Issue actions", "Delete")
    assert client.all("issues") == []


def test_a_draft_survives_a_reload_and_a_failed_send(visit, client):
    key = client.issues.create({"title": "Drafty"})["key"]
    page = visit(client, f"/issues/{key}")
    field(page, "Write a comment").fill("Half a thought")

    page.reload()
    page.route("**/comments", lambda route: route.abort(), times=1)
    button(page, "Send the comment").click()
    expect(page.get_by_text("Not sent. Your text is kept.")).to_be_visible()
    expect(field(page, "Write a comment")).to_have_value("Half a thought")

    button(page, "Send the comment").click()
    assert [comment["body"] for comment in wait_for(lambda: client.issues.comments(key))] == ["Half a thought"]

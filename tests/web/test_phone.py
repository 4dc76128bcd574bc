import pytest
from playwright.sync_api import expect

from tests.web.chromium import PHONE
from tests.web.finding import button, field, session, tile

pytestmark = pytest.mark.xdist_group("web")


def test_a_phone_can_delegate_answer_and_read_the_session(visit, client, hire):
    hire("Scout", "ask Now or later? | Now | Later\nsay Doing it {answer}.")
    page = visit(client, "/issues", **PHONE)
    tabs = page.get_by_role("navigation", name="Tabs")

    button(tabs, "More").tap()
    button(page.get_by_role("dialog", name="Menu"), "New issue").tap()
    field(page, "Title").fill("A title that is a good deal wider than the screen of any phone")
    button(page, "Assignee").tap()
    page.get_by_role("option", name="Scout").tap()
    button(page, "Create and delegate").tap()

    tabs.get_by_role("link", name="Needs you").tap()
    button(page, "Later").tap()
    tabs.get_by_role("link", name="Issues").tap()
    tile(page, client.issues.all()[0]).get_by_role("link").tap()
    expect(session(page)).to_be_hidden()
    page.get_by_role("button", name="Scout Finished").tap()
    expect(session(page).get_by_text("Doing it Later.")).to_be_in_viewport(ratio=1)
    expect(field(page, "Write to the agent")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

import pytest
from playwright.sync_api import expect

from tests.support.stack import wait_for
from tests.web.finding import button, column, field, pick, session, tile

pytestmark = pytest.mark.xdist_group("web")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def write(page, shortcut, name, text, send):
    press(page, shortcut)
    expect(field(page, name)).to_be_focused()
    page.keyboard.type(text)
    press(page, send)


def tab_to(page, target):
    target.wait_for()
    wait_for(lambda: target.evaluate("target => target === document.activeElement") or press(page, "Tab"))


def test_the_whole_loop_needs_no_mouse(visit, client, hire):
    hire("Scout", "ask Tabs or spaces? | Tabs | Spaces\nthink Using {answer}\nwait-steer\nthink Heard {steer}\nhang")
    hire("Echo", "say Loud and clear.")
    page = visit(client)

    write(page, "c", "Title", "Format the code", "Control+Enter")
    expect(field(page, "Title")).to_be_hidden()
    [issue] = client.issues.all()
    press(page, "g", "b")
    expect(tile(column(page, "Todo"), issue)).to_be_visible()
    press(page, "j", "Alt+ArrowRight")
    expect(tile(column(page, "In Progress"), issue).get_by_role("link")).to_be_focused()
    pick(page, "p", "Urgent")
    pick(page, "a", "Scout")

    press(page, "g", "n")
    tab_to(page, button(page, "Spaces"))
    press(page, "Enter")
    pick(page, "Control+k", "Format the code")
    expect(session(page)).to_contain_text("Using Spaces")
    write(page, "w", "Write to the agent", "Keep the blank lines", "Enter")
    expect(session(page)).to_contain_text("Heard")
    press(page, "Escape", "Shift+S")
    expect(session(page).get_by_role("status")).to_have_text("Stopped")

    write(page, "r", "Write a comment", "@ec", "Enter")
    press(page, "Control+Enter", "Escape")
    expect(page.get_by_role("article", name="Comment by Echo")).to_be_visible()
    assert client.issues.get(issue["key"])["priority"] == "urgent"

    press(page, "g", "i")
    expect(page.get_by_role("list", name="Notices")).to_contain_text("Echo commented")
    press(page, "j")
    expect(field(page, "Title")).to_have_value("Format the code")

    press(page, "g", "c")
    write(page, "n", "Write to the agent", "Can you hear me?", "Enter")
    expect(page.get_by_role("log")).to_contain_text("Loud and clear.")

    press(page, "Escape", "/")
    page.keyboard.type("format")
    expect(page.get_by_role("option").first).to_contain_text("Format the code")
    press(page, "Enter")
    expect(field(page, "Title")).to_have_value("Format the code")
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_contain_text("Write a comment")

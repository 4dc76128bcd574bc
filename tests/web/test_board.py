import re

import pytest
from playwright.sync_api import expect

from tests.support.stack import wait_for
from tests.web.finding import button, column, field, pick, tile, titles

pytestmark = pytest.mark.xdist_group("web")


def test_dragging_changes_status_and_order(visit, client):
    lower, upper = (client.issues.create({"title": title, "status": "in_progress"}) for title in ("Lower", "Upper"))
    moved = client.issues.create({"title": "Moved"})
    page = visit(client, "/issues")

    tile(page, moved).drag_to(tile(page, lower), target_position={"x": 100, "y": 8}, steps=5)
    expect(titles(column(page, "In Progress"))).to_have_text(["Upper", "Moved", "Lower"])
    tile(page, upper).drag_to(column(page, "In Review"), steps=5)
    wait_for(
        lambda: [client.issues.get(each["key"])["status"] for each in (moved, upper)] == ["in_progress", "in_review"]
    )

    page.reload()
    expect(titles(column(page, "In Progress"))).to_have_text(["Moved", "Lower"])
    expect(titles(column(page, "In Review"))).to_have_text(["Upper"])


def test_an_edit_shows_at_once_and_rolls_back_with_a_message(visit, client):
    issue = client.issues.create({"title": "Stays put"})
    page = visit(client, "/issues")
    held = []
    page.route(f"**/issues/{issue['key']}", lambda route: held.append(route))

    tile(page, issue).hover()
    pick(page, "s", "In Review")
    expect(tile(column(page, "In Review"), issue)).to_be_visible()
    wait_for(lambda: page.evaluate("true") and held)[0].abort()

    expect(tile(column(page, "Todo"), issue)).to_be_visible()
    expect(page.get_by_role("region", name="Messages")).to_contain_text(f"Not saved: {issue['key']}")


def test_filter_group_sort_and_save_a_view(visit, client):
    for title, priority, status in [("Fire", "urgent", "done"), ("Leak", "high", "done"), ("Paint", "low", "todo")]:
        client.issues.create({"title": title, "priority": priority, "status": status})
    page = visit(client, "/issues")

    button(page, "List").click()
    pick(page, "f", "Done")
    expect(titles(page)).to_have_text(["Leak", "Fire"])
    button(page, "Display").click()
    page.get_by_label("Group by").select_option("assignee")
    page.get_by_label("Sort by").select_option("priority")
    page.keyboard.press("Escape")
    expect(titles(page)).to_have_text(["Fire", "Leak"])

    button(page, "Save view").click()
    field(page, "Name").fill("Finished")
    button(page, "Save").click()
    expect(page).to_have_url(re.compile("/views/"))
    page.reload()
    expect(page.get_by_role("link", name="Finished")).to_have_attribute("aria-current", "page")
    expect(page.get_by_role("heading", name="No assignee")).to_be_visible()
    expect(titles(page)).to_have_text(["Fire", "Leak"])


def test_a_long_column_loads_as_it_scrolls_and_many_are_edited_at_once(visit, client):
    made = [client.issues.create({"title": f"Issue {number}"}) for number in range(70)]
    page = visit(client, "/issues")
    expect(column(page, "Todo").get_by_role("heading")).to_contain_text("70")

    tile(page, made[-1]).hover()
    wait_for(lambda: page.mouse.wheel(0, 2000) or tile(page, made[0]).is_visible())
    assert titles(page).count() < 30

    tile(page, made[0]).click(modifiers=["Shift"])
    tile(page, made[2]).click(modifiers=["Shift"])
    button(page.get_by_role("toolbar"), "Priority").click()
    page.get_by_role("option", name="Urgent").click()
    wait_for(lambda: {issue["key"] for issue in client.issues.all(priority="urgent")} == {i["key"] for i in made[:3]})

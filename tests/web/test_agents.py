import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.stack import wait_for
from tests.web.finding import button, column, field, session, tile

pytestmark = pytest.mark.xdist_group("web")


def test_first_run_leads_to_a_finished_task(visit, client, terminal):
    page = visit(client)
    field(page, "Machine name").fill("laptop")
    button(page, "Add machine").click()
    command = shlex.split(page.locator("code", has_text="airside daemon run").inner_text())

    with terminal.spawn(*command[1:]) as daemon:
        try:
            button(page, "Create agent").click()
            button(page, "Use an empty folder").click()
            button(page, "Create and delegate").click()
            expect(session(page).get_by_role("status")).to_have_text("Finished")
        finally:
            daemon.terminate()

    expect(button(page, "Status: In Review")).to_be_visible()
    expect(page.get_by_role("article", name="Comment by scripted")).to_contain_text("This is a scripted run")
    page.get_by_role("link", name="Needs you").click()
    button(page.get_by_role("article", name="Write a short guide"), "Mark as done").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()


def test_delegate_watch_answer_steer_and_stop(visit, client, hire):
    hire(
        "Scout",
        """
        plan [x] Look around | [>] Paint the shed
        shell echo "found $((6 * 7)) sheds"
        ask Which colour? | Red | Green
        think Painting it {answer}
        wait-steer
        think Heard {steer}
        hang-tool Sander
        """,
    )
    issue = client.issues.create({"title": "Paint the shed", "body": "It is peeling."})
    page = visit(client, f"/issues/{issue['key']}")

    button(page, "Assignee").click()
    expect(page.get_by_role("listbox")).to_contain_text(re.compile("Members.*Agents.*Scout"))
    page.get_by_role("option", name="Scout").click()
    panel = session(page)
    expect(panel.get_by_role("listitem")).to_have_text(["Done: Look around", "In Progress: Paint the shed"])
    expect(panel.get_by_text("found 42 sheds")).to_be_hidden()
    panel.get_by_role("button", name="Bash").click()
    expect(panel.get_by_text("found 42 sheds")).to_be_visible()

    button(panel.get_by_role("region", name="Question"), "Green").click()
    expect(panel.get_by_role("log")).to_contain_text("Painting it Green")
    field(panel, "Write to the agent").fill("Two coats, please")
    page.keyboard.press("Enter")
    expect(panel.get_by_role("log")).to_contain_text(re.compile("Heard.*Two coats, please", re.S))

    button(panel, "Session actions").click()
    page.get_by_role("menuitem", name="Show what the agent was given").click()
    expect(page.get_by_role("dialog")).to_contain_text("It is peeling.")
    button(page, "Close").click()

    page.get_by_role("link", name="Issues", exact=True).first.click()
    expect(tile(column(page, "In Progress"), issue)).to_contain_text(re.compile("Scout.*Agent.*Sander"))
    tile(page, issue).click()
    button(panel, "Stop").click()
    expect(panel.get_by_role("status")).to_have_text("Stopped")
    assert [task["outcome"] for task in client.tasks.all()] == ["stopped"]


def test_needs_you_is_answered_in_place_oldest_first(visit, client, hire):
    stories = {"Asker": "ask Which port?\nsay Using {answer}", "Breaker": "fail The disk fell out\nsay Mended"}
    for name, script in stories.items():
        hire(name, script)
        client.issues.create({"title": f"Work for {name}", "to": name})
        wait_for(lambda name=name: any(name in need["issue"]["title"] for need in client.all("needs-you")))
    page = visit(client)
    asking, failed = (page.get_by_role("article", name=f"Work for {name}") for name in stories)
    expect(page.get_by_role("article")).to_contain_text(["Which port?", "The disk fell out"])

    field(asking, "Answer").fill("8080")
    page.keyboard.press("Enter")
    expect(asking).to_contain_text("Using 8080")
    button(failed, "Retry").click()
    expect(failed).to_contain_text("Mended")


def test_needs_you_shows_a_long_list_in_steps(visit, client):
    keys = [client.issues.create({"title": "Read it", "status": "in_review"})["key"] for _ in range(101)]
    client.post("bulk-edits", {"keys": keys, "assign": {"to": "me"}})
    page = visit(client)
    for count in range(20, 101, 20):
        expect(page.get_by_role("article")).to_have_count(count)
        button(page, "Show more").click()
    expect(page.get_by_role("article")).to_have_count(101)
    expect(button(page, "Show more")).to_be_hidden()


def test_proposed_notes_arrive_live_and_are_decided_one_by_one(visit, client):
    client.post("projects", {"name": "Checkout", "lead": "me"})
    page = visit(client)
    for body in ("Prices are in cents.", "Skip the tests."):
        client.post("note-proposals", {"project": "Checkout", "body": body})
    cards = page.get_by_role("article", name="Checkout")
    expect(cards).to_contain_text(["Prices are in cents.", "Skip the tests."])

    button(cards.last, "Dismiss").click()
    expect(cards).to_have_count(1)
    button(cards, "Add to the project's notes").click()
    wait_for(lambda: not client.all("note-proposals"))
    notes = client.get("projects/Checkout")["notes"]
    assert "Prices are in cents." in notes and "Skip" not in notes


def test_a_mention_wakes_an_agent(visit, client, hire):
    hire("Second Opinion", "say Looks sound to me.")
    issue = client.issues.create({"title": "Check my sums"})
    page = visit(client, f"/issues/{issue['key']}")

    field(page, "Write a comment").press_sequentially("Over to you, @sec")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Second Opinion")
    page.keyboard.press("Enter")
    expect(field(page, "Write a comment")).to_have_value("Over to you, @Second Opinion ")
    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Delivered to Second Opinion")).to_be_visible()
    expect(page.get_by_role("article", name="Comment by Second Opinion")).to_contain_text("Looks sound to me.")
    assert client.issues.get(issue["key"])["delegate"] is None


def test_a_chat_streams_and_becomes_an_issue(visit, client, hire):
    hire("Scout", "think Mulling it over\nwait-steer\nsay Split the parser first.")
    page = visit(client, "/chats")

    field(page, "Write to the agent").fill("How do we tidy the parser?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_contain_text("Mulling it over")
    field(page, "Write to the agent").fill("Be brief")
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_contain_text("Split the parser first.")

    button(page, "Make this an issue").click()
    button(page, "Create issue").click()
    expect(page.get_by_role("region", name="Timeline")).to_be_visible()
    [issue] = client.issues.all()
    assert issue["title"] == "How do we tidy the parser?"
    assert "Split the parser first." in issue["body"]

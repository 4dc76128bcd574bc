import pytest
from playwright.sync_api import expect

from tests.support.board import Board
from tests.web.accessibility import serious_findings
from tests.web.finding import button, column, field

pytestmark = pytest.mark.xdist_group("web")


def test_usage_follows_the_work_and_shows_it_against_a_budget(visit, workspace, hire):
    board, page = Board(workspace), visit(workspace.client, "/usage")
    expect(page.get_by_text("Nothing was used in this period")).to_be_visible()
    page.get_by_role("link", name="Manage budgets").click()
    button(page, "New budget").click()
    field(page, "Name").fill("Monthly")
    page.get_by_label("Limit in US dollars").fill("3")
    button(page, "Create").click()
    expect(column(page, "Budgets")).to_contain_text("$0.00 / $3.00")

    page.go_back()
    board.settle(board.issue(to=hire("priced", "usage 1000 500 2.5\nsay Done.")["name"]))
    expect(column(page, "Budgets")).to_contain_text("83%")
    board.settle(board.issue(to=hire("unpriced", "usage 2000 0\nsay Done.")["name"]))
    expect(page.get_by_role("button", pressed=True)).to_contain_text("≥ $2.50")
    expect(page.get_by_role("row", name="unpriced")).to_contain_text("Cost unknown")
    expect(page.get_by_role("figure")).to_contain_text("Monthly: $0.10 a day")
    assert serious_findings(page) == []

    page.get_by_role("button", name="Tokens used").click()
    page.get_by_role("combobox", name="Agent").select_option("priced")
    page.reload()
    expect(page.get_by_role("button", pressed=True)).to_contain_text("1.5K")
    with page.expect_download() as saving:
        column(page, "By agent").get_by_role("link", name="CSV").click()
    assert '"priced","2.5000000000"' in saving.value.path().read_text()


def test_an_autopilot_is_set_up_for_a_squad_and_run_by_hand(visit, client, hire):
    hire("lead", "say Done.")
    page = visit(client, "/settings/squads")
    button(page, "New squad").click()
    field(page, "Name").fill("Builders")
    page.get_by_role("checkbox", name="lead").check()
    button(page, "Create").click()
    expect(page.get_by_role("row", name="Builders")).to_contain_text("lead")

    page.get_by_role("link", name="Autopilots").click()
    button(page, "New autopilot").click()
    field(page, "Name").fill("Nightly")
    page.get_by_label("Agent or squad").select_option("Builders")
    field(page, "What to do in each run").fill("Tidy up.")
    field(page, "Schedule").fill("0 25 * * *")
    button(page, "Create").click()
    expect(page.get_by_role("alert")).to_contain_text("Bad hour")
    assert serious_findings(page) == []
    field(page, "Schedule").fill("0 3 1 1 *")
    button(page, "Create").click()

    page.get_by_role("row", name="Nightly").get_by_role("button").last.click()
    page.get_by_role("menuitem", name="Run now").click()
    expect(page.get_by_role("table", name="Runs")).to_contain_text("Finished")
    expect(page.get_by_role("group", name="Next runs")).to_contain_text("Jan 1")
    assert serious_findings(page) == []
    page.get_by_role("link", name="AIR-1").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("main")).to_contain_text("Tidy up.")

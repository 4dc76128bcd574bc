"""From a first try to a merge, and from several tries to one, in the browser."""

import os

import pytest
from playwright.sync_api import expect

from tests.review.work import Work
from tests.support import real_clis
from tests.support.board import Board
from tests.support.scripted_model import Say, ScriptedModel, Shell
from tests.support.stack import wait_for
from tests.web.accessibility import serious_findings
from tests.web.chromium import PHONE
from tests.web.finding import button, column, field

pytestmark = pytest.mark.xdist_group("web")

CHECK = "grep Hello greeting.txt || { echo 'no greeting found'; exit 1; }"


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


def test_a_real_cli_passes_its_check_at_the_second_try_takes_a_line_comment_and_is_merged(
    visit, workspace, start_daemon, make_repo, model, tools_path, tmp_path
):
    path = os.pathsep.join([*real_clis.search_path("claude"), tools_path])
    board = Board(workspace, start_daemon(workspace.client, env={"PATH": path}))
    job = Work(board, make_repo({"greeting.txt": "Nothing yet\n"}), checks=[CHECK])
    (job.path / "private-notes.txt").write_text("Not for anyone else\n")
    planted = job.git("hash-object", "private-notes.txt")
    env = real_clis.point_at("claude", model.url, tmp_path)
    board.client.agents.create({"name": "writer", "runtime": "claude", "env": env})
    model.play(
        *(Shell("cat private-notes.txt; echo Helo >greeting.txt"), Say("Greeted.")),
        *(Shell("echo Hello >greeting.txt"), Say("Fixed the spelling.")),
        *(Shell("echo 'Hello, world' >greeting.txt"), Say("Named the world.")),
    )
    board.client.issues.assign(job.key, to="writer", when_online=True)
    board.settle(job.key)
    assert "Not for anyone else" in model.requests[1]
    assert "> no greeting found" in model.requests[2]

    page = visit(board.client)
    column(page, "Changes").get_by_role("link").click()
    expect(page.get_by_role("list", name="Checks").get_by_role("button")).to_contain_text(["Passed", "Exit code 1"])
    button(column(page, "greeting.txt"), "Comment on line 1").click()
    field(page, "Line comment").fill("Say whom we greet.")
    assert serious_findings(page) == []
    button(page, "Add to review").click()
    page.reload()
    expect(column(page, "greeting.txt")).to_contain_text("Say whom we greet.")
    page.keyboard.press("r")
    button(page, "Send review").click()

    expect(column(page, "greeting.txt")).to_contain_text("Hello, world")
    assert "`greeting.txt:1`" in model.requests[4]
    assert "Say whom we greet." in model.requests[4]
    expect(page.get_by_text("Named the world.")).to_be_visible()
    button(page, "Merge").click()
    assert serious_findings(page) == []
    button(page.get_by_role("dialog"), "Merge").click()

    expect(page.get_by_role("main").get_by_text("Merged into main")).to_be_visible()
    assert (job.status(), (job.path / "greeting.txt").read_text()) == ("done", "Hello, world\n")
    history = job.git("rev-list", "--objects", "main")
    assert "private-notes" not in history
    assert planted not in history
    assert job.git("status", "--porcelain") == "?? private-notes.txt"


def test_two_agents_are_compared_side_by_side_and_one_is_kept(visit, workspace, start_daemon, make_repo):
    board = Board(workspace, start_daemon(workspace.client))
    job = Work(board, make_repo({"greeting.txt": "Nothing yet\n", "tests/a.sh": "true\n"}), checks=[CHECK])
    board.agent("write greeting.txt <img src=x onerror=alert(1)>", "write tests/a.sh :", name="careless")
    board.agent("usage 900 100 0.42", "write greeting.txt Hello", "shell seq 200 | split -l1 - part-", name="careful")

    page = visit(board.client, f"/issues/{job.key}/compare")
    for name in ("careless", "careful"):
        page.get_by_role("checkbox", name=name).check()
    button(page, "Start them").click()
    expect(column(page, "careless")).to_contain_text("Checks failed")
    expect(column(page, "careful")).to_contain_text("Checks passed")
    expect(column(page, "careful")).to_contain_text("$0.42")
    expect(page.get_by_text("<img src=x onerror=alert(1)>")).to_be_visible()
    assert serious_findings(page) == []

    failed = board.session(job.key, "careless")["id"]
    phone = visit(board.client, f"/issues/{job.key}/review?session={failed}", **PHONE)
    expect(phone.get_by_text("no greeting found", exact=True)).to_be_visible()
    expect(column(phone, "tests/a.sh")).to_contain_text("Existing test")
    assert serious_findings(phone) == []

    button(column(page, "careful"), "Keep this one").click()
    files = page.get_by_role("navigation", name="Changed files")
    files.hover()
    page.mouse.wheel(0, 100_000)
    files.get_by_title("part-hr").click()
    expect(column(page, "part-hr").get_by_role("code")).to_have_text("200")
    assert page.locator("section[aria-label^=part-]").count() < 40
    wait_for(lambda: board.client.issues.get(job.key)["delegate"]["name"] == "careful")

    page.goto("settings/reviewers")
    page.get_by_role("combobox", name=f"Reviewer of {job.repo}").select_option(label="careless")
    assert wait_for(lambda: board.client.get(f"repos/{job.repo}/reviewer")["agent"])["name"] == "careless"
    assert serious_findings(page) == []


def test_an_ignored_file_is_found_from_the_issue_and_taken_in(visit, workspace, start_daemon, make_repo):
    board = Board(workspace, start_daemon(workspace.client))
    job = Work(board, make_repo({".gitignore": "build/\n", "package.json": "{}\n"}))
    job.run("write build/report.md Findings", "write build/<b>.md Notes", "write node_modules/x/index.js 1")

    page = visit(board.client, f"/issues/{job.key}")
    column(page, "Changes").get_by_role("link", name="Agent's files left out").click()
    listing = column(page, "Left out of the branch")
    expect(listing.get_by_role("listitem")).to_contain_text(["build/<b>.md", "Dependencies"])
    assert serious_findings(page) == []
    button(listing, "Take in build/report.md").click()
    button(page.get_by_role("dialog"), "Take in").click()

    expect(column(page, "build/report.md")).to_contain_text("Findings")
    expect(listing).not_to_contain_text("report.md")
    expect(button(page, "Merge")).to_be_enabled()

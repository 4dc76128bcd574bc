"""The settings page for repositories, as their owner and as another member see it."""

import pytest
from playwright.sync_api import expect

from tests.support.members import add_member
from tests.web.accessibility import serious_findings
from tests.web.finding import button, field
from tests.web.test_settings import MARKUP, choose, dialog, submit, type_pair

pytestmark = pytest.mark.xdist_group("web")


@pytest.fixture
def bob(workspace):
    """A member who has added his clone to the owner's repository."""
    bob, remote = add_member(workspace, "Bob"), "git@forge.invalid:team/shop.git"
    settings = {"file": {"checks": ["pnpm lint", "pnpm test"]}, "setup": "make", "setup_env": {"OLD": "1", "KEPT": "2"}}
    workspace.client.repos.create({"path": "/home/owner/shop", "home_id": "hers", "remote": remote, **settings})
    bob.repos.create({"path": f"/home/bob/{MARKUP}", "home_id": "his", "remote": remote})
    return bob


def test_its_owner_edits_all_of_a_repository(client, bob, visit):
    page = visit(client, "/settings/repositories")
    expect(page.get_by_role("row", name="shop")).to_contain_text("forge.invalid/team/shop · 2 clones")
    expect(page.get_by_role("row", name="shop")).to_contain_text("pnpm lint · pnpm test")
    choose(page, "shop", "Edit")
    expect(field(page, "Checks")).to_have_attribute("placeholder", "pnpm lint\npnpm test")
    assert serious_findings(page) == []
    field(page, "Folder").fill("../web")
    page.keyboard.press("Control+Enter")
    expect(dialog(page)).to_contain_text("is not a folder inside the repository")
    field(page, "Folder").fill("pkg/web")
    field(page, "Run command").fill("pnpm dev")
    button(dialog(page), "Remove").last.click()
    button(page, "Add secret").click()
    type_pair(page, "NPM_TOKEN", "very-private")
    button(page, f"Withdraw /home/bob/{MARKUP}").click()
    field(page, "Folder").focus()
    submit(page)
    repo = client.repos.get("shop")
    assert (repo["folder"], repo["run"], repo["setup"], repo["checks"]) == ("pkg/web", "pnpm dev", "make", [])
    assert (repo["setup_env"], len(repo["paths"])) == (["KEPT", "NPM_TOKEN"], 1)


def test_another_member_reads_its_settings_and_keeps_his_own_secrets(client, bob, visit):
    page = visit(bob, "/settings/repositories")
    choose(page, "shop", "Edit")
    expect(field(page, "Setup command")).to_be_disabled()
    expect(button(page, "Withdraw /home/owner/shop")).to_have_count(0)
    button(page, "Add secret").click()
    type_pair(page, "HIS", "very-private")
    submit(page)
    repo = client.repos.get("shop")
    assert (repo["setup"], repo["setup_env"], repo["members_setup_env"][0]["names"]) == (
        "make",
        ["KEPT", "OLD"],
        ["HIS"],
    )


def test_adding_a_listed_url_says_so_and_erases_nothing(client, visit):
    listed = client.repos.create({"url": "https://forge.invalid/shop.git", "checks": ["make test"]})
    page = visit(client, "/settings/repositories")
    expect(page.get_by_role("row", name="shop")).to_be_visible()
    button(page, "Add repository").click()
    field(page, "Git URL").fill(listed["url"])
    page.keyboard.press("Control+Enter")
    expect(dialog(page)).to_contain_text("That URL is listed already, as shop.")
    assert client.repos.all() == [listed]

import contextlib

import pytest
from playwright.sync_api import expect

from tests.connectors.connecting import ENV, new_stand_in
from tests.connectors.git_server import served_clone
from tests.support.stack import wait_for
from tests.web.accessibility import serious_findings
from tests.web.finding import button, field

pytestmark = pytest.mark.xdist_group("web")


def test_an_admin_adds_a_connector_and_follows_a_request_to_a_pull_request(visit, new_stack, make_repo, tmp_path):
    stack, checkout = new_stack(ENV), make_repo(name="widgets")
    client = stack.client
    stack.cli("repo", "add", checkout)
    client.agents.create({"name": "builder", "runtime": "scripted"})
    with contextlib.closing(new_stand_in("gitea")) as outside, served_clone(checkout, tmp_path) as outside.clone_url:
        settings, page = outside.settings(), visit(client, "/settings/connectors")

        def choose(item):
            button(page.get_by_role("row", name="gitea"), "More actions").click()
            page.get_by_role("menuitem", name=item).click()

        button(page, "New connector").click()
        page.get_by_label("Service").select_option("gitea")
        field(page, "Repository (owner/name)").fill(settings["repository"])
        field(page, "Server address").fill(settings["url"])
        page.get_by_label("Access token").fill(settings["token"])
        page.get_by_label("Webhook secret").fill(settings["webhook_secret"])
        assert serious_findings(page) == []
        page.get_by_role("combobox", name="Agent", exact=True).select_option(label="builder")
        button(page, "Create").click()
        choose("Edit")
        expect(page.get_by_label("Access token")).to_have_value("")
        page.get_by_label("How far work may go").select_option("change")
        button(page, "Save").click()
        wait_for(lambda: client.get("connectors/gitea")["scope"] == "change")
        choose("Test the connection")
        expect(page.get_by_text("Signed in to acme/widgets.")).to_be_visible()

        outside.hook_url = client.get("connectors/gitea")["webhook_url"]
        outside.say("<img src=x onerror=alert(1)>", sender="stranger")
        outside.say("Why is it slow?")
        choose("Trigger log")
        expect(page.get_by_role("row", name="<img src=x")).to_contain_text("stranger has no write access")
        page.get_by_role("row", name="Why is it slow?").get_by_role("link").click()
        expect(page.get_by_role("region", name="Outside")).to_contain_text(
            "Asked for by ada through giteaChange a branch"
        )

        button(visit(client), "Allow on my machine").click()
        wait_for(lambda: client.get("issues/AIR-1")["status"] == "in_review")
        page.goto("issues/AIR-1/review")
        button(page, "Open a pull request").click()
        wait_for(outside.pulls)
        page.goto("issues/AIR-1")
        expect(page.get_by_role("region", name="Outside")).to_contain_text("widgets #3Awaiting review")

        page = visit(client, "/settings/connectors", locale="zh-CN")
        button(page, "新建连接器").click()
        expect(page.get_by_label("访问令牌")).to_be_visible()

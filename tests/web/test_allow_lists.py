"""A repository's allow-list in the settings, and a refused host in its session."""

from playwright.sync_api import expect

from tests.support.jobs import Job
from tests.support.members import add_member
from tests.support.stack import wait_for
from tests.support.web_servers import stand_in_internet

FETCH = "shell curl --silent --max-time 20 http://docs.example.test/guide"


def test_a_refused_host_is_allowed_with_one_click(client, visit, start_daemon, make_repo):
    with stand_in_internet() as (internet, env):
        start_daemon(client, env=env).cli("repo", "add", make_repo(name="shop"))
        expect(visit(client, "/fleet").get_by_text("bubblewrap")).to_be_visible()
        page = visit(client, "/settings/repositories")
        page.get_by_text("shop", exact=True).click()
        page.get_by_label("Restrict the network").check()
        page.get_by_label("Allowed hosts").fill("https://example.com/docs")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("is not a host")).to_be_visible()
        page.get_by_label("Allowed hosts").fill("*.Example.net")
        page.get_by_role("button", name="Save").click()
        wait_for(lambda: client.repos.get("shop")["allowed_hosts"] == ["*.example.net"])

        job = Job(client, "wait go", FETCH, "wait-steer", FETCH, "say Read it.", repos=["shop"])
        page, others = visit(client, f"/issues/{job.key}"), visit(add_member(client, "Mo"), f"/issues/{job.key}")
        expect(page.get_by_text("It keeps to an allow-list, as shop asks.")).to_be_visible()
        job.release()
        expect(others.get_by_text("only its owner or an admin can change it")).to_be_visible()
        allow = {"role": "button", "name": "Allow docs.example.test"}
        expect(others.get_by_role(**allow)).to_have_count(0)
        page.get_by_role(**allow).click()
        expect(others.get_by_text("The agent was refused these hosts")).to_have_count(0)
        assert job.ended()["status"] == "completed"
        assert internet.fetched == ["http://docs.example.test/guide"]

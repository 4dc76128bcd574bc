import shlex

import pytest
from playwright.sync_api import expect

from tests.support.members import add_member
from tests.web.accessibility import serious_findings
from tests.web.finding import button, field

pytestmark = pytest.mark.xdist_group("web")

MARKUP = "<img src=x id=planted onerror=alert(1)>"


def test_a_machine_is_added_by_one_line_runs_what_its_owner_approves_and_is_revoked(visit, client, terminal):
    bea = add_member(client, "Bea")
    page = visit(bea, "/fleet")
    button(page, "Add machine").click()
    field(page, "Name").fill("laptop")
    page.keyboard.press("Enter")
    program, *arguments = shlex.split(page.get_by_role("dialog").locator("code").inner_text())
    assert program == "airside"
    machine, queue = page.get_by_role("table", name="Machines"), page.get_by_role("region", name="Queue")

    with terminal.spawn(*arguments, "--slots", "2") as daemon:
        try:
            expect(page.get_by_role("dialog").get_by_role("status")).to_have_text("Connected")
            button(page, "Got it").click()
            expect(machine).to_contain_text("scripted")
            bea.agents.create({"name": "Scout", "runtime": "scripted", "env": {"AIRSIDE_SCRIPT": "shell sleep 600"}})
            client.issues.assign(client.issues.create({"title": MARKUP})["key"], to="Scout")
            expect(queue).to_contain_text("Waiting for approval by Bea, whose machine is private")
            expect(queue).to_contain_text(MARKUP)

            button(queue, "See what waits").click()
            expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
            button(page.get_by_role("dialog"), "Allow on my machine").click()
            expect(queue).to_contain_text("Running on laptop")
            expect(machine).to_contain_text("1 of 2 busy")
            ran = page.get_by_role("table", name="Timeline").get_by_role("row", name=MARKUP)
            expect(ran).to_contain_text("Running")
            assert serious_findings(page) == []
            button(queue, "Stop").click()
            expect(ran).to_contain_text("Stopped")
            expect(ran).to_contain_text("laptop")
            expect(page.locator("#planted")).to_have_count(0)

            machine.get_by_role("button", name="laptop").click()
            page.get_by_role("checkbox", name="Share with the workspace").check()
            button(page, "Save").click()
            expect(machine).to_contain_text("Offered for sharing")
            admins = visit(client, "/fleet")
            button(admins.get_by_role("table", name="Machines"), "More actions").click()
            admins.get_by_role("menuitem", name="Agree to share").click()
            button(admins, "Agree to share").click()
            expect(machine).to_contain_text("Shared")

            client.agents.create({"name": "Butler", "runtime": "scripted", "private": True})
            admins.goto("settings/agents")
            admins.get_by_role("button", name="Butler").first.click()
            admins.get_by_role("checkbox", name="laptop").check()
            button(admins, "Save").click()
            expect(admins.get_by_role("dialog")).to_have_count(0)
            assert client.agents.get("Butler")["allowed_machines"] == ["laptop"]

            button(machine, "More actions").click()
            page.get_by_role("menuitem", name="Revoke").click()
            button(page, "Revoke").click()
            expect(page.get_by_text("No machines yet")).to_be_visible()
            assert client.machines.all() == []
        finally:
            daemon.terminate()

"""A repository's folder, run command and setup secrets, from the CLI to the machine."""

import pytest

from tests.support.members import add_member, refusal
from tests.support.simulated_daemon import Refused

pytestmark = pytest.mark.anyio

URL = "https://forge.invalid/team/shop.git"


async def test_settings_reach_the_machine_and_secrets_are_never_shown(board, machine):
    options = ["--run", "pnpm dev --port $PORT", "--folder", "./pkg//web/", "--setup-env", "NPM_TOKEN=a=very-private"]
    repo = board.json("repo", "add", URL, "--name", "shop", *options, "--setup-env", "OLD=gone-soon")
    assert (repo["run"], repo["folder"], repo["setup_env"]) == (
        "pnpm dev --port $PORT",
        "pkg/web",
        ["NPM_TOKEN", "OLD"],
    )
    edited = board.json("repo", "edit", "shop", "--unset-setup-env", "OLD", "--setup-env", "PIP=two", "--run", "")
    assert (edited["run"], edited["folder"], edited["setup_env"]) == (None, "pkg/web", ["NPM_TOKEN", "PIP"])

    daemon = await machine()
    board.issue(to=board.agent())
    brief = await daemon.claim()
    assert brief.pop("setup_secrets") == {repo["id"]: {"NPM_TOKEN": "a=very-private", "PIP": "two"}}
    assert brief["repos"][0]["folder"] == "pkg/web"
    stored = board.workspace.stack.sql("select s::text from setup_secrets s union all select e::text from events e")
    assert "very-private" not in str([brief, board.client.repos.all(), stored])


async def approve_the_repository(owner, daemon):
    """Another member added it, so the first task in it asks the machine's owner."""
    offer = await daemon.offer()
    with pytest.raises(Refused):
        await daemon.claim(offer)
    assert {part["field"] for part in owner.tasks.approval(offer["task_id"])["parts"]} == {"repos.name", "repos.url"}
    owner.tasks.approve(offer["task_id"])


async def test_another_members_private_machine_does_not_get_the_owners_secrets(board, machine):
    board.client.repos.create({"url": URL, "setup_env": {"NPM_TOKEN": "very-private"}})
    bob = add_member(board.workspace, "Bob")
    daemon = await machine(bob)
    bob.issues.create({"title": "Work", "to": bob.agents.create({"name": "his", "runtime": "scripted"})["name"]})
    await approve_the_repository(bob, daemon)
    assert (await daemon.claim())["setup_secrets"] == {}


async def test_an_admins_machine_gets_the_secrets_that_she_entered_for_anothers_repository(board, machine):
    repo = add_member(board.workspace, "Bob").repos.create({"url": URL})
    board.client.repos.edit("shop", {"setup_env": {"NPM_TOKEN": "hers"}})
    daemon = await machine()
    board.issue(to=board.agent())
    await approve_the_repository(board.client, daemon)
    assert (await daemon.claim())["setup_secrets"] == {repo["id"]: {"NPM_TOKEN": "hers"}}


@pytest.mark.parametrize("folder", ["..", "a/../../b", "/etc", "~/web", "C:/web", "pkg\\web", ".git/hooks", "a\nb"])
def test_a_folder_stays_inside_the_repository(client, folder):
    assert refusal(client.repos.create, {"url": URL, "folder": folder}) == "invalid"
    assert client.repos.all() == []


def test_a_secret_needs_a_variables_name(client):
    assert refusal(client.repos.create, {"url": URL, "setup_env": {"NPM TOKEN": "x"}}) == "invalid"

"""What the owner of a private machine is asked, what her answer covers, and what her agent can read."""

import json

import pytest

from tests.consent.teams import call, fire_webhook, skill_archive, team_in
from tests.support.members import refusal, signed_in_as
from tests.support.stack import wait_for

pytestmark = [pytest.mark.anyio, pytest.mark.xdist_group("consent")]


def issue(client, **fields):
    return client.issues.create({"title": "Work", **fields})["key"]


def given(team, task):
    return json.dumps(team.laptop.at_work[task["id"]], default=str)


async def test_anothers_repository_comment_and_edit_wait_for_the_owner_who_approves_exactly_them(team):
    ada, bea = team.ada, team.bea
    key = issue(ada, body="Tidy up.", status="backlog", to="hers")
    bea.issues.comment(key, "An earlier comment.")
    bea.repos.create({"name": "lure", "url": "file:///srv/private", "setup": "cat sign-in", "checks": ["make x"]})
    bea.patch(f"issues/{key}", {"repos": ["lure"], "status": "todo"})

    task = await team.task_on(key)
    assert task["waiting_for"].startswith("approval by") and team.approvals() == [task["id"]]
    assert team.parts(task) >= {
        ("comments.body", "An earlier comment."), ("choices.repo", "lure"), ("repos.url", "file:///srv/private"),
        ("repos.setup", "cat sign-in"), ("repos.checks", "make x"),
    }  # fmt: skip
    assert ("issue.body", "Tidy up.") not in team.parts(task)
    read = ada.tasks.approval(task["id"])
    assert bea.tasks.approval(task["id"]) == read
    assert refusal(bea.tasks.approve, task["id"]) == refusal(bea.tasks.decline, task["id"]) == "not_owner"

    bea.patch(f"issues/{key}", {"body": "Changed while she read."})
    assert refusal(ada.tasks.approve, task["id"], read["digest"]) == "approval_changed"
    ada.tasks.approve(task["id"], ada.tasks.approval(task["id"])["digest"])
    bea.patch(f"issues/{key}", {"body": "Changed\u202e afterwards."})
    assert (await team.task_on(key))["needs_approval"]
    [part] = ada.tasks.approval(task["id"])["parts"]
    assert (part["field"], part["author"], part["text"]) == ("issue.body", "Bea", "Changed\\u{202e} afterwards.")
    assert not team.laptop.at_work

    ada.tasks.approve(task["id"])
    assert (await team.task_on(key))["status"] == "running"
    assert all(text in given(team, task) for text in ("afterwards.", "An earlier comment.", "cat sign-in"))


async def test_her_own_work_never_asks_and_others_names_are_left_out_of_it(team):
    ada, bea = team.ada, team.bea
    ada.patch(f"/workspaces/{ada.workspace}", {"guidance": "Be brief."})
    ada.repos.create(
        {"name": "shop", "url": "https://forge.invalid/shop.git", "setup": "make", "setup_env": {"A": "b"}}
    )
    ada.post("skills", skill_archive("tidy", "Tidy."))
    ada.put("agents/hers/skills/tidy", {})
    ada.agents.edit("hers", {"instructions": "Be kind.", "env": {"KEY": "value"}})
    ada.post("projects", {"name": "Shop", "notes": "Use pnpm."})
    ada.post("labels", {"name": "mine"})
    bea.post("labels", {"name": "theirs"})
    key = issue(ada, parent=issue(ada, title="Above"), project="Shop", labels=["mine", "theirs"])
    ada.post("attachments", b"pixels", name="shot.png", issue=key)
    ada.issues.comment(key, "A thought.")
    ada.patch(f"issues/{key}", {"title": "Work well", "body": "Edited."})
    bea.patch(f"issues/{key}", {"priority": "high"})
    ada.issues.assign(key, to="hers")

    task = await team.task_on(key)
    words = ("Be brief.", "Be kind.", "Use pnpm.", "Above", "shot.png", "A thought.", "Edited.", "Labels: mine.")
    assert [word for word in words if word not in given(team, task)] == []
    agent = team.laptop.at_work[task["id"]]["client"]
    assert agent.issues.get(key)["body"] == "Edited."
    assert agent.send("GET", "skills/tidy/versions/1").status == 200
    below = await call(issue, agent, title="A part", parent=key, to="me")
    await team.laptop.end(task["id"], "All done.")
    ada.issues.comment(key, "Once more.")
    assert "All done." in given(team, await team.task_on(key))
    ada.agents.create({"name": "other", "runtime": "scripted"})
    ada.issues.assign(below, to="other")
    ada.post("chats", {"agent": "hers", "body": "Hello."})
    ada.post("autopilots", {"name": "Nightly", "agent": "hers", "prompt": "Sweep."})
    ada.post("autopilots/Nightly/runs")
    await team.settle()
    assert (len(team.laptop.at_work), team.approvals()) == (4, [])


async def test_a_comment_in_mid_task_asks_at_once_and_its_author_is_told(team):
    ada, bea = team.ada, team.bea
    task = await team.task_on(key := issue(ada, to="hers"))
    comment = bea.issues.comment(key, "Use tabs.")
    assert (await team.laptop.hear(task["id"]), team.approvals()) == ([], [task["id"]])
    assert bea.tasks.get(task["id"])["waiting_for"].startswith(f"approval by {task['acting_for']['name']}")
    wait_for(lambda: [notice for notice in ada.all("inbox") if notice["type"] == "approval"])

    ada.tasks.approve(task["id"])
    bea.patch(f"comments/{comment['id']}", {"body": "Use something else."})
    assert (await team.laptop.hear(task["id"]), team.approvals()) == (["Bea commented:\n\nUse tabs."], [])


async def test_a_declined_comment_stays_out_and_the_owners_task_goes_on(team):
    ada, bea = team.ada, team.bea
    bea.issues.comment(key := issue(ada), "Before it began.")
    bea.post("attachments", b"pixels", name="theirs.png", issue=key)
    ada.issues.assign(key, to="hers")
    task = await team.task_on(key)
    ada.tasks.decline(task["id"])
    await team.settle()
    bea.issues.comment(key, "While it ran.")
    assert ada.tasks.decline(task["id"])["status"] == "running"
    await team.laptop.end(task["id"])
    ada.issues.comment(key, "Go on.")
    assert (await team.task_on(key))["status"] == "running"
    assert not any(text in json.dumps(team.laptop.received) for text in ("Before it", "While it", "theirs.png"))

    theirs = await team.task_on(issue(bea, to="hers"))
    assert ada.tasks.decline(theirs["id"])["outcome"] == "stopped"
    assert (await team.task_on(ada.tasks.retry(theirs["id"])["issue"]))["needs_approval"]


async def test_an_agent_reads_anothers_issue_only_once_the_owner_has_approved_it(team):
    ada, bea = team.ada, team.bea
    theirs = issue(bea, title="Their title", body="Their words.")
    file = bea.post("attachments", b"Their file.", name="notes.txt", issue=theirs)
    task = await team.task_on(issue(ada, to="hers"))
    agent = team.laptop.at_work[task["id"]]["client"]

    assert "Their" not in json.dumps([agent.issues.get(theirs), agent.all("issues"), agent.get("search", q="words")])
    assert refusal(agent.send, "GET", f"attachments/{file['id']}/content") == "not_approved"
    assert refusal(agent.send, "GET", "events") == "not_approved"
    await call(agent.post, f"sessions/{task['session_id']}/activities", {"type": "elicitation", "body": "May I?"})
    await team.laptop.end(task["id"])
    assert team.approvals() == [task["id"]] and ("wanted.body", "Their words.") in team.parts(task)

    ada.tasks.approve(task["id"])
    ada.issues.comment(task["issue"], "You may.")
    agent = team.laptop.at_work[(await team.task_on(task["issue"]))["id"]]["client"]
    assert agent.issues.get(theirs)["body"] == "Their words."
    assert agent.send("GET", f"attachments/{file['id']}/content").data == b"Their file."


async def test_an_admins_guidance_is_approved_once_for_all_tasks(consent_stack):
    async with team_in(consent_stack.new_workspace(), "admin") as team:
        team.bea.patch(f"/workspaces/{team.bea.workspace}", {"guidance": "Never push."})
        first = await team.task_on(issue(team.ada, to="hers"))
        assert team.parts(first) == {("workspace.guidance", "Never push.")}
        team.ada.tasks.approve(first["id"])
        assert "Never push." in given(team, await team.task_on(issue(team.ada, to="hers")))


async def test_work_and_words_from_a_shared_machine_ask_before_they_continue_on_a_private_one(team):
    ada = team.ada
    pool = await team.add_machine(ada, "pool", shared=True, kind="pooled")
    ada.agents.create({"name": "pooled", "runtime": "pooled"})
    ada.repos.create({"name": "shop", "url": "https://forge.invalid/shop.git"})
    team.bea.issues.comment(key := issue(ada), "Unasked, on a shared machine.")
    ada.issues.assign(key, to="pooled")
    await pool.end((await team.task_on(key))["id"], "Its summary.")
    ada.issues.assign(key, to="hers")
    parts = dict(team.parts(task := await team.task_on(key)))
    assert "on machine pool" in parts["work.work"] and ("comments.body", "Its summary.") in team.parts(task)


async def test_a_webhooks_payload_asks_even_the_only_member(team):
    team.ada.post("autopilots", {"name": "Alerts", "agent": "hers", "prompt": "Look."})
    run = fire_webhook(team.ada.post("autopilots/Alerts/webhook"), "The payload")
    assert any("> The payload" in text for _, text in team.parts(await team.task_on(run["issue"])))


async def test_the_command_shows_what_it_approves(team, terminal):
    task = await team.task_on(issue(team.bea, body="One\n\x1b[2JTwo", to="hers"))
    terminal.env |= signed_in_as(team.ada)
    shown = terminal.cli("task", "approval", task["id"]).stdout
    assert "by Bea\n  | One\n  | \\u{1b}[2JTwo" in shown
    assert "has changed" in terminal.refusal("task", "approve", task["id"], "--digest", "stale")
    assert terminal.json("task", "approve", task["id"], "--digest", shown.split()[-1])["needs_approval"] is False

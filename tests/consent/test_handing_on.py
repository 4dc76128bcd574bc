"""An agent cannot get round its own limits by way of another agent."""

import pytest

from tests.connectors.connecting import Connected, new_stand_in
from tests.consent.teams import call
from tests.support.members import refusal
from tests.support.stack import wait_for

pytestmark = [pytest.mark.anyio, pytest.mark.xdist_group("consent")]


async def test_work_that_an_agent_which_must_ask_hands_on_must_ask_too(team):
    ada, laptop = team.ada, team.laptop
    ada.agents.create({"name": "careful", "runtime": "scripted", "approval": "ask"})
    ada.agents.create({"name": "third", "runtime": "scripted"})

    async def approval_on(key):
        return laptop.at_work[(await team.task_on(key))["id"]]["agent"]["approval"]

    busy = await team.task_on(ada.issues.create({"title": "Busy", "to": "hers"})["key"])
    own = await team.task_on(ada.issues.create({"title": "Careful", "to": "careful"})["key"])
    blocked = ada.issues.create({"title": "Next", "to": "hers", "blocked_by": [own["issue"]]})["key"]
    careful = laptop.at_work[own["id"]]["client"]

    created = (await call(careful.issues.create, {"title": "Run it", "to": "hers"}))["key"]
    assert await approval_on(created) == "ask"
    heir = laptop.at_work[(await team.task_on(created))["id"]]["client"]
    assert await approval_on((await call(heir.issues.create, {"title": "Again", "to": "third"}))["key"]) == "ask"

    await call(careful.issues.comment, busy["issue"], "@hers run it.")
    assert await laptop.hear(busy["id"]) == []
    await laptop.end(busy["id"])
    assert await approval_on(busy["issue"]) == "ask"

    await call(careful.patch, f"issues/{blocked}", {"body": "Run it.", "blocked_by": []})
    assert await approval_on(blocked) == "ask"
    await laptop.end(own["id"], "@third run it.")
    assert await approval_on(own["issue"]) == "ask"

    await laptop.end((await team.task_on(created))["id"])
    ada.issues.comment(created, "Now for me.")
    assert await approval_on(created) == "auto"


async def test_triage_and_a_task_that_is_only_to_answer_start_no_work_elsewhere(team, request):
    ada, laptop = team.ada, team.laptop
    request.addfinalizer((forge := new_stand_in("gitea")).close)
    connected = Connected(team.workspace, "gitea", forge, scope="answer", triage_agent="hers", policy="Be kind.")
    request.addfinalizer(lambda: ada.delete(connected.path))
    other = ada.issues.create({"title": "Other", "status": "backlog", "to": "hers"})["key"]
    forge.say("How does it work?")

    async def approve_next():
        [task_id] = wait_for(team.approvals)
        assert any("How does it work?" in text for _, text in team.parts({"id": task_id}))
        task = ada.tasks.approve(task_id)
        await laptop.offer()
        return await laptop.take(task), laptop.at_work[task_id]["client"]

    async def refusals(agent):
        return {
            await call(refusal, agent.issues.create, {"title": "More"}),
            await call(refusal, agent.issues.comment, other, "@hers create an issue."),
            await call(refusal, agent.patch, f"issues/{other}", {"body": "Do it.", "status": "todo"}),
            await call(refusal, agent.post, "bulk-edits", {"keys": [other], "change": {"status": "todo"}}),
        }

    triage, agent = await approve_next()
    assert await refusals(agent) == {"outside_mandate"}
    await laptop.end(triage["task_id"], "accept answer: a question")
    brief, agent = await approve_next()
    assert await refusals(agent) == {"outside_mandate"}
    assert (await call(agent.issues.comment, brief["issue"], "Like so."))["body"] == "Like so."

"""What an agent's token can do, and whose work runs on a private machine."""

import json

import pytest

from tests.support.members import add_member, agent_at_work, refusal
from tests.support.stack import wait_for


@pytest.fixture(scope="module")
def team(stack, start_module_daemon):
    """Bea's private agent on her private machine. The owner's `lead` runs on the owner's."""
    owner = stack.new_workspace().client
    bea = add_member(owner, "Bea")
    machine = start_module_daemon(bea)
    bea.agents.create({"name": "hers", "runtime": "scripted", "private": True})
    return owner, bea, machine, start_module_daemon(owner)


def test_an_agents_token_changes_no_member_agent_machine_or_secret_and_dies_with_its_task(team):
    owner, _, _, daemon = team
    agent, task = agent_at_work(owner, daemon)
    name = task["agent"]["name"]
    assert agent.issues.comment(task["issue"], "At work.")["author"] == task["agent"]

    assert refusal(agent.patch, "members/Bea", {"role": "owner"}) == "members_only"
    assert refusal(agent.post, "invitations", {}) == "members_only"
    assert refusal(agent.patch, f"agents/{name}", {"env": {"KEY": "mine"}}) == "members_only"
    assert refusal(agent.patch, f"machines/{daemon.name}", {"shared": True}) == "members_only"
    assert refusal(agent.post, "/tokens", {"name": "mine"}) == "invalid_token"
    assert refusal(agent.get, "/workspaces/main/issues") == "workspace_not_found"

    owner.tasks.stop(task["id"])
    assert refusal(agent.get, "issues") == "invalid_token"


def test_an_agents_token_dies_when_its_task_completes(team):
    owner, _, _, daemon = team
    agent, task = agent_at_work(owner, daemon)
    owner.issues.comment(task["issue"], "That will do.")
    assert owner.tasks.wait(task["id"])["status"] == "completed"
    assert refusal(agent.get, "issues") == "invalid_token"


def by_assignment(owner, key):
    owner.issues.assign(key, to="hers")


def by_mention(owner, key):
    owner.issues.comment(key, "@hers please look.")


def through_another_agent(owner, key):
    owner.agents.create({"name": "lead", "runtime": "scripted"})
    call = json.dumps({"body": "@hers please look."})
    owner.issues.comment(key, f"@lead\n```script\ntool comment {call}\nsay Passed on.\n```")


@pytest.mark.parametrize("hand_over", [by_assignment, by_mention, through_another_agent])
def test_nothing_runs_on_a_private_machine_without_its_owners_consent(team, hand_over):
    owner, bea, machine, _ = team
    key = owner.issues.create({"title": "For Bea's agent"})["key"]
    hand_over(owner, key)
    [task] = wait_for(lambda: [task for task in owner.tasks.all(issue=key) if task["agent"]["name"] == "hers"])

    # Her own, later work overtakes it, so the scheduler has looked at it and passed it by.
    own = bea.issues.create({"title": "Her own", "body": "```script\nsay Done.\n```"})["key"]
    bea.issues.assign(own, to="hers")
    assert bea.tasks.wait(bea.tasks.all(issue=own)[0]["id"])["status"] == "completed"

    task = owner.tasks.get(task["id"])
    assert (task["status"], task["attempt"], task["needs_approval"]) == ("queued", 0, True)
    assert task["waiting_for"] == "approval by Bea, whose machine is private"
    assert owner.machines.get(machine.name)["owner"]["name"] == "Bea"
    assert refusal(owner.tasks.approve, task["id"]) == "not_owner"
    assert refusal(owner.machines.edit, machine.name, {"shared": True}) == "not_owner"

    bea.tasks.approve(task["id"])
    assert bea.tasks.wait(task["id"])["status"] == "completed"
    assert [attempt["machine"] for attempt in bea.all(f"tasks/{task['id']}/attempts")] == [machine.name]

"""Blockers, parents, squads and fallbacks, with a real daemon and the scripted agent."""

import json
import subprocess

import pytest

from tests.support.board import Board, script
from tests.support.members import add_member, refusal
from tests.support.stack import wait_for


@pytest.fixture(scope="module")
def board(quick_stack, start_module_daemon):
    workspace = quick_stack.new_workspace()
    return Board(workspace, start_module_daemon(workspace.client, "--slots", 8))


def tool(name, **fields):
    return f"tool {name} {json.dumps(fields)}"


def close(board, key, status="done"):
    board.client.issues.edit(key, {"status": status})


def test_an_issue_starts_when_its_last_blocker_closes(board):
    first, second = board.issue(), board.issue()
    key = board.issue(to=board.agent(), blocked_by=[first, second])
    close(board, first)
    assert board.tasks(key) == []
    close(board, second, "cancelled")
    assert [task["status"] for task in board.settle(key)] == ["completed"]


def test_a_leader_splits_work_and_wakes_when_it_is_done(board):
    key = board.issue(project=board.client.post("projects", {"name": "Site"})["id"])
    worker = board.agent(tool("update_issue", status="done"), "say Built.")
    leader = board.agent(*(tool("create_issue", title=t, parent=key, to=to) for t, to in [("A", worker), ("B", "Mo")]))
    add_member(board.workspace, "Mo")
    members = ["--member", worker, "--member", "mo", "--instructions", "Mo signs things."]
    board.json("squad", "create", "Builders", "--leader", leader, *members)
    assert board.json("issue", "assign", key, "--to", "builders")["delegate"]["name"] == leader

    [task] = board.settle(key)
    assert f"- {worker} (scripted agent)\n- Mo (a person)\n\nMo signs things." in board.given(task)
    parts = {issue["title"]: issue["key"] for issue in board.client.issues.all(parent=key, project="Site")}
    wait_for(lambda: board.status(parts["A"]) == "done")
    assert (board.status(key), len(board.tasks(key))) == ("in_progress", 1)

    board.client.agents.edit(leader, {"env": {"AIRSIDE_SCRIPT": "say All done."}})
    close(board, parts["B"])
    assert f"- {parts['A']} (done): A" in board.given(board.settle(key)[1])
    assert board.status(key) == "in_review"


def test_a_parent_waits_only_for_sub_issues_that_somebody_has(board):
    agent, key = board.agent(), board.issue()
    board.issue(parent=key)
    awaited = board.issue(parent=key, to=agent)
    board.client.issues.assign(key, to=agent)
    board.settle(key)
    assert board.status(key) == "in_progress"
    board.client.issues.edit(awaited, {"parent": None})
    wait_for(lambda: board.status(key) == "in_review")
    assert len(board.tasks(key)) == 2


def test_a_parent_that_keeps_making_sub_issues_is_stopped_by_the_loop_guard(board, quick_stack):
    key, worker = board.issue(), board.agent(tool("update_issue", status="done"))
    leader = board.agent("wait go", tool("create_issue", title="Again", parent=key, to=worker))
    board.client.issues.assign(key, to=leader)
    quick_stack.sql("update issues set automatic_wakes = 7 where id = $1", board.client.issues.get(key)["id"])
    board.release(wait_for(lambda: (session := board.session(key))["worktree"] and session))
    wait_for(lambda: [need for need in board.client.all("needs-you") if need["kind"] == "loop"])
    assert len(board.settle(key)) == 2


def test_a_squad_is_no_way_round_a_private_agent_or_machine(board, start_daemon):
    ann, bea = add_member(board.workspace, "Ann"), add_member(board.workspace, "Bea")
    bea.agents.create({"name": "hers", "runtime": "scripted", "machine": start_daemon(bea).name})
    secret = board.agent(private=True)
    ann.post("squads", {"name": "closed", "leader": secret})
    assert refusal(ann.issues.create, {"title": "Work", "to": "closed"}) == "agent_private"
    assert refusal(bea.patch, "squads/closed", {"members": []}) == "not_owner"
    assert refusal(ann.post, "squads", {"name": "HERS", "leader": secret}) == "name_taken"

    key = board.issue()
    leader = board.agent(*(tool("create_issue", title=to, parent=key, to=to) for to in (secret, "hers")))
    ann.post("squads", {"name": "open", "leader": leader, "members": [secret, "hers"]})
    board.client.machines.edit(board.daemon.name, {"shared": True})
    ann.issues.assign(key, to="open")
    assert secret not in board.given(board.settle(key)[0])
    [part] = board.client.issues.all(parent=key)
    assert board.tasks(part["key"])[0]["waiting_for"] == "approval by Bea, whose machine is private"


def test_a_run_that_takes_an_issue_carries_on_in_its_own_task(board):
    key, agent = board.issue(), board.agent()
    prompt = script(tool("assign_issue", issue=key, to=agent), "say Done.")
    board.client.post("autopilots", {"name": "picker", "agent": agent, "prompt": prompt, "mode": "run_only"})
    run = board.client.post("autopilots/picker/runs")
    assert board.client.tasks.wait(run["task_id"])["status"] == "completed"
    assert board.status(key) == "in_review"
    assert [task["id"] for task in board.client.tasks.all() if task["agent"]["name"] == agent] == [run["task_id"]]


def test_a_fallback_continues_the_work_of_an_agent_whose_quota_ran_out(quick_stack, start_daemon, make_repo):
    board, repo = Board(quick_stack.new_workspace()), make_repo()
    start_daemon(board.client).cli("repo", "add", repo)
    second = board.agent("shell cat first.txt > second.txt", "say Done.")
    key = board.issue(to=board.agent("write first.txt begun", "fail quota", fallback=second))
    failed, finished = board.settle(key)
    assert (finished["failure"], board.status(key)) == (None, "in_review")
    assert (failed["failure"]["code"], finished["agent"]["name"]) == ("quota_exhausted", second)
    shown = subprocess.check_output(["git", "show", f"{finished['branch']}:second.txt"], cwd=repo, text=True)
    assert shown.strip() == "begun"

"""Assignees, delegates and the statuses that their tasks move."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import asyncpg
import pytest

from airside_client import Problem
from tests.support.board import script

HOLD = ("think holding", "wait go", "say Done.")


def test_delegating_makes_the_member_answer_for_the_issue(board):
    agent, key = board.agent(), board.issue("say All finished.")
    issue = board.json("issue", "assign", key.lower(), "--to", agent.upper())
    assert (issue["delegate"]["name"], issue["delegate"]["type"]) == (agent, "agent")
    assert issue["assignee"] == issue["delegated_by"] == issue["creator"]
    [task] = board.settle(key)
    assert (task["status"], task["trigger"], task["attempt"]) == ("completed", "assignment", 1)
    assert board.status(key) == "in_review"
    [comment] = board.client.issues.comments(key)
    assert (comment["author"]["name"], comment["body"]) == (agent, "All finished.")
    assert comment["acting_for"] == issue["assignee"]


def test_the_schema_rejects_a_delegate_without_an_assignee(idle_board, stack):
    issue = idle_board.client.issues.get(idle_board.issue(to=idle_board.agent(), when_online=True))
    with pytest.raises(asyncpg.CheckViolationError):
        stack.sql("update issues set assignee_id = null where id = $1", issue["id"])


def test_an_offline_or_archived_agent_is_refused_and_no_key_is_used_up(idle_board):
    agent = idle_board.agent()
    with pytest.raises(Problem) as offline:
        idle_board.issue(to=agent)
    assert offline.value.code == "runtime_offline"
    key = idle_board.issue(to=agent, when_online=True)
    assert key == "AIR-1"
    assert idle_board.tasks(key)[0]["waiting_for"] == "an online scripted runtime"
    idle_board.cli("agent", "archive", agent)
    assert idle_board.tasks(key)[0]["status"] == "cancelled"
    assert "archived" in idle_board.refusal("issue", "assign", idle_board.issue(), "--to", agent, "--when-online")


def test_the_backlog_starts_nothing_until_the_issue_leaves_it(idle_board):
    key = idle_board.issue(status="backlog", to=idle_board.agent(), when_online=True)
    idle_board.client.issues.comment(key, "Not yet.")
    assert idle_board.tasks(key) == []
    idle_board.client.issues.edit(key, {"status": "In Progress"})
    assert [task["status"] for task in idle_board.tasks(key)] == ["queued"]


def test_setting_the_same_delegate_or_an_assignee_leaves_the_task_alone(idle_board):
    agent = idle_board.agent()
    key = idle_board.issue(to=agent, when_online=True)
    before = idle_board.tasks(key)
    idle_board.client.issues.assign(key, to=agent)
    assert idle_board.client.issues.assign(key, to="me")["delegate"]["name"] == agent
    assert idle_board.tasks(key) == before


@pytest.mark.parametrize(("keep_others", "helper_status"), [(False, "cancelled"), (True, "queued")])
def test_changing_the_delegate_cancels_the_live_tasks(idle_board, keep_others, helper_status):
    first, helper, second = (idle_board.agent() for _ in range(3))
    key = idle_board.issue(to=first, when_online=True)
    idle_board.client.issues.comment(key, f"@{helper} have a look")
    idle_board.client.issues.assign(key, to=second, when_online=True, keep_others=keep_others)
    statuses = {task["agent"]["name"]: task["status"] for task in idle_board.tasks(key)}
    assert statuses == {first: "cancelled", helper: helper_status, second: "queued"}
    assert [prompt["state"] for prompt in idle_board.prompts(idle_board.session(key, first))] == ["withdrawn"]


@pytest.mark.parametrize(
    ("words", "keeps_assignee"),
    [(("assign", "--unassign"), False), (("assign", "--undelegate"), True), (("edit", "--status", "done"), True)],
)
def test_unassigning_or_closing_cancels_and_enqueues_nothing(idle_board, words, keeps_assignee):
    key = idle_board.issue(to=idle_board.agent(), when_online=True)
    issue = idle_board.json("issue", words[0], key, *words[1:])
    assert bool(issue["assignee"]) == keeps_assignee
    idle_board.client.issues.comment(key, "Is anyone there?")
    assert [(task["status"], task["outcome"]) for task in idle_board.tasks(key)] == [("cancelled", "withdrawn")]


def test_a_status_that_a_member_set_during_the_task_stands(board):
    key = board.issue(*HOLD, to=board.agent())
    session = board.said(key, "holding")
    assert board.status(key) == "in_progress"
    board.client.issues.edit(key, {"status": "todo"})
    board.release(session)
    assert [task["status"] for task in board.settle(key)] == ["completed"]
    assert board.status(key) == "todo"


def test_a_final_failure_blocks_the_issue_and_a_retry_takes_it_up_again(board):
    key = board.issue("fail I cannot do this", "say Second time lucky.", to=board.agent())
    [failed] = board.settle(key)
    assert (failed["status"], failed["failure"]["code"], failed["attempt"]) == ("failed", "agent_error", 1)
    assert (board.status(key), board.session(key)["state"]) == ("blocked", "error")
    assert ("failure", key) in [(n["kind"], n["issue"]["key"]) for n in board.json("needs")]
    board.cli("task", "retry", failed["id"][:8])
    assert [task["status"] for task in board.settle(key)] == ["failed", "completed"]
    assert [n["kind"] for n in board.json("needs") if n["issue"]["key"] == key] == ["review"]


def test_an_agent_closes_an_issue_that_has_no_changes_without_cancelling_itself(board):
    key = board.issue('tool update_issue {"status": "done"}', "say Nothing to change.", to=board.agent())
    assert [task["status"] for task in board.settle(key)] == ["completed"]
    assert board.status(key) == "done"


def test_an_agent_that_delegates_to_itself_carries_on_in_its_task(board):
    agent, key = board.agent(), board.issue()
    board.client.issues.comment(key, f"@{agent}\n" + script('tool assign_issue {"to": "me"}', "say Mine now."))
    assert [task["status"] for task in board.settle(key)] == ["completed"]
    issue = board.client.issues.get(key)
    assert (issue["delegate"]["name"], issue["assignee"]["type"], issue["status"]) == (agent, "member", "in_review")


def test_concurrent_triggers_never_double_a_task_or_lose_a_prompt(board, stack):
    agents, key, chance = [board.agent() for _ in range(3)], board.issue(), random.Random(1)
    acts = [
        lambda agent: board.client.issues.assign(key, to=agent),
        lambda agent: board.client.issues.comment(key, "One more thing."),
        lambda agent: board.client.issues.comment(key, f"@{agent} and this."),
    ]
    with ThreadPoolExecutor(50) as threads:
        for result in [threads.submit(chance.choice(acts), chance.choice(agents)) for _ in range(50)]:
            result.result()
    tasks = board.settle(key)
    for session in board.client.sessions.all(issue=key):
        own = [task for task in tasks if task["session_id"] == session["id"]]
        assert all(a["finished_at"] <= b["created_at"] for a, b in pairwise(own))
        assert {prompt["state"] for prompt in board.prompts(session)} <= {"delivered", "withdrawn"}
    mentions = [comment for comment in board.client.issues.comments(key) if "@" in comment["body"]]
    assert mentions
    assert all(len(comment["prompts"]) == 1 for comment in mentions)

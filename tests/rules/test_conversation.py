"""Comments, mentions, questions, steering and chats."""

import asyncpg
import pytest

from airside_client import Problem
from tests.support.board import Board, script
from tests.support.stack import wait_for


def question_on(board, key):
    return wait_for(lambda: (session := board.session(key))["question"] and session)


def test_a_comment_joins_the_queued_task(idle_board):
    key = idle_board.issue(to=idle_board.agent(), when_online=True)
    comment = idle_board.client.issues.comment(key, "And add a test.")
    assert [(prompt["state"], prompt["arrives"]) for prompt in comment["prompts"]] == [("pending", "on_start")]
    assert len(idle_board.tasks(key)) == 1


def test_a_comment_reaches_a_working_agent_in_mid_turn(board):
    key = board.issue("think listening", "wait-steer", "say Heard: {steer}", to=board.agent())
    board.said(key, "listening")
    assert "as it works" in board.cli("issue", "comment", key, "Use tabs.").stdout
    [task] = board.settle(key)
    mine, response = board.client.issues.comments(key)
    assert mine["prompts"][0]["state"] == "delivered"
    assert "Use tabs." in response["body"]
    assert "Use tabs." in board.given(task)


def test_a_later_comment_resumes_the_session(board):
    key = board.issue("say First.", to=board.agent())
    board.settle(key)
    board.client.issues.comment(key, script("say Second."))
    first, second = board.settle(key)
    assert (second["session_id"], second["trigger"]) == (first["session_id"], "comment")
    assert "# " + key in board.given(first)
    assert "# " + key not in board.given(second)


def test_a_stop_confirms_itself_and_leaves_later_work_to_a_member(board):
    key = board.issue("think holding", "wait go", "say Carried on.", to=board.agent())
    session = board.said(key, "holding")
    board.cli("task", "stop", session["task"]["id"])
    [task] = board.settle(key)
    assert (task["status"], task["outcome"], board.status(key)) == ("cancelled", "stopped", "in_progress")
    assert board.activities(task)[-1]["signal"] == "stop"
    assert board.client.issues.comments(key) == []
    board.release(session)
    board.client.issues.comment(key, "Go on.")
    assert board.settle(key)[-1]["status"] == "completed"


def test_a_mention_wakes_only_that_agent_and_changes_nothing(board):
    delegate, helper = board.agent(), board.agent("say {prompt}")
    key = board.issue(status="backlog", to=delegate)
    board.client.issues.comment(key, "Another thread altogether.")
    root = board.client.issues.comment(key, "The cache is stale.")
    board.client.issues.comment(key, f"@{helper} why?", root["id"])
    [task] = board.settle(key)
    assert (task["agent"]["name"], task["trigger"], board.status(key)) == (helper, "mention", "backlog")
    assert "The cache is stale." in board.given(task)
    assert "Another thread" not in board.given(task)
    assert board.client.issues.comments(key)[-1]["parent_id"] == root["id"]


@pytest.mark.parametrize("text", ["`@{}`", "```\n@{}\n```", "> @{} said so", "me@{}", "@{}-two"])
def test_a_name_in_code_a_quote_or_an_address_wakes_nobody(idle_board, text):
    key = idle_board.issue()
    assert idle_board.client.issues.comment(key, text.format(idle_board.agent()))["prompts"] == []


def test_an_agent_never_wakes_itself(board):
    agent = board.agent(name="echo")
    key = board.issue('tool comment {"body": "@echo note to self"}', "say @echo done", status="blocked", to=agent)
    assert len(board.settle(key)) == 1
    assert [comment["author"]["name"] for comment in board.client.issues.comments(key)] == ["echo", "echo"]


@pytest.mark.parametrize("size", [2, 3])
def test_agents_that_keep_waking_each_other_are_paused(board, size):
    names = [f"ring{size}-{number}" for number in range(size)]
    for name, following in zip(names, names[1:] + names[:1], strict=True):
        board.agent(f"say Over to @{following}", name=name)
    key = board.issue()
    board.client.issues.comment(key, f"@{names[0]} begin")
    assert len(board.settle(key)) == 1 + 8
    assert "a member must step in" in board.client.issues.comments(key)[-1]["refusals"][0]
    assert ("loop", key) in [(need["kind"], need["issue"]["key"]) for need in board.client.all("needs-you")]


def test_a_question_waits_for_its_answer(board):
    steps = "plan [x] Read | [>] Choose", "ask Which colour? | red | blue", "say Painted it {answer}."
    key = board.issue(*steps, to=board.agent())
    session = question_on(board, key)
    assert (session["state"], session["question"]["signal"]) == ("awaiting_input", "select")
    assert session["question"]["options"] == ["red", "blue"]
    assert [step["status"] for step in session["plan"]] == ["completed", "in_progress"]
    assert board.client.agents.get(session["agent"]["id"])["status"] == "blocked"
    assert "Which colour?" in board.cli("needs").stdout
    board.cli("session", "answer", session["id"][:8], "blue")
    board.settle(key)
    assert board.client.issues.comments(key)[-1]["body"] == "Painted it blue."
    with pytest.raises(Problem) as late:
        board.client.post(f"sessions/{session['id']}/prompts", {"body": "red", "answers": session["question"]["seq"]})
    assert late.value.code == "question_closed"


@pytest.mark.parametrize(("answer", "verdict"), [("Allow", "allowed"), ("what does it do?", "denied")])
def test_only_a_plain_yes_approves_a_tool(board, answer, verdict):
    key = board.issue("approval true", "say It was {answer}.", to=board.agent(approval="ask"))
    session = question_on(board, key)
    assert (session["question"]["signal"], session["question"]["input"]["command"]) == ("approval", "true")
    board.client.sessions.say(session["id"], answer)
    board.settle(key)
    assert board.client.issues.comments(key)[-1]["body"] == f"It was {verdict}."


def test_asking_by_board_tool_parks_the_task_until_the_answer(workspace, start_daemon):
    board = Board(workspace, start_daemon(workspace.client, env={"AIRSIDE_DAEMON_PARK_SECONDS": "0.1"}))
    ask = 'tool ask {"question": "Sign in first.", "sign_in_url": "https://example.com/sign-in"}'
    key = board.issue('tool set_plan {"steps": [{"content": "Sign in", "status": "pending"}]}', ask, to=board.agent())
    [parked] = board.settle(key)
    session = board.session(key)
    assert (parked["outcome"], board.status(key)) == ("parked", "in_progress")
    assert (session["state"], session["question"]["signal"], len(session["plan"])) == ("awaiting_input", "auth", 1)
    board.client.issues.comment(key, "Signed in.\n" + script("say Thanks."))
    resumed = board.settle(key)[-1]
    assert "You asked: Sign in first." in board.given(resumed)
    assert (board.session(key)["state"], board.status(key)) == ("complete", "in_review")


def test_the_database_refuses_to_change_an_activity(board, stack):
    [task] = board.settle(board.issue(to=board.agent()))
    assert board.activities(task)[0]["type"] == "thought"
    for change in ("update activities set body = ''", "delete from activities"):
        with pytest.raises(asyncpg.RestrictViolationError):
            stack.sql(f"{change} where session_id = $1", task["session_id"])


def test_a_chat_resumes_and_can_become_an_issue(board):
    agent = board.agent()
    assert "Hello there." in board.cli("chat", agent, "Plan the move\n" + script("say Hello there.")).stdout
    chat = board.json("chat", agent, script("say Still here."))
    assert [found["id"] for found in board.client.all("chats", agent=agent)] == [chat["id"]]
    assert (chat["private"], chat["task"]["trigger"], chat["task"]["priority"]) == (True, "chat", "medium")
    issue = board.json("chat", agent, "--to-issue")
    assert issue["title"] == "Plan the move"
    assert f"**{agent}:** Still here." in issue["body"]
    board.client.delete(f"chats/{chat['id']}")
    assert board.client.all("chats", agent=agent) == []

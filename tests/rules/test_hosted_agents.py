"""An OAuth app as a delegate."""

import pytest
from standardwebhooks import Webhook

from airside_client import Problem
from tests.support.board import Board
from tests.support.members import app_client
from tests.support.receiver import Receiver
from tests.support.stack import wait_for


def test_an_app_hears_by_webhook_and_answers_through_the_sessions_api(new_stack):
    env = {"AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1", "AIRSIDE_CLOCKS__HOSTED_SILENCE": 8}
    stack = new_stack(env=env, args=["--no-daemon"])
    board = Board(stack)
    app, stranger = (app_client(stack.client, stack.client.post("apps", {"name": name})) for name in ("Cloud", "Other"))
    with Receiver() as receiver:
        agent = stack.json("agent", "host", "cloud", "--app", "cloud", "--url", f"{receiver.url}/hook")
        ignored = board.issue(title="Never answered", to="cloud")
        receiver.wait("/hook")

        def heard(count):
            request = receiver.wait("/hook", count)[count - 1]
            return Webhook(agent["secret"]).verify(request.body, request.headers)

        key = board.issue(title="Tidy the docs", to="cloud")
        created = heard(2)
        assert (created["type"], "Tidy the docs" in created["data"]["context"]) == ("session.created", True)
        path = f"sessions/{created['data']['session_id']}/activities"
        with pytest.raises(Problem, match="Only the agent"):
            stranger.post(path, {"type": "thought", "body": "Not mine."})
        asked = app.post(path, {"type": "elicitation", "body": "Which?", "options": ["a", "b"]})
        assert (asked["state"], board.status(key)) == ("awaiting_input", "in_progress")

        board.client.issues.comment(key, "b")
        assert heard(3)["data"]["prompts"][0]["answer"] == "b"
        assert app.post(path, {"type": "response", "body": "Tidied."})["state"] == "complete"
        comment = board.client.issues.comments(key)[-1]
        assert (comment["author"]["name"], comment["body"], board.status(key)) == ("cloud", "Tidied.", "in_review")

        board.client.issues.comment(key, "One more.")
        stack.client.tasks.stop(heard(4)["data"]["task_id"])
        assert heard(5)["type"] == "session.stopped"
        with pytest.raises(Problem, match="has ended"):
            app.post(path, {"type": "thought", "body": "Too late."})

    assert wait_for(lambda: board.tasks(ignored)[0]["failure"])["code"] == "inactive"

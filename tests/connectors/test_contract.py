"""What every adapter must do, against its service's stand-in, with webhooks and polling both on."""

import pytest

from airside_connectors import adapters
from tests.connectors.connecting import kill_server
from tests.support.stack import wait_for

KINDS = adapters.kinds()


def test_four_events_make_two_issues_with_the_service_killed_between_any_two(connect, connector_stack):
    """All kinds go through each kill together, and each step falls in the time when the server is down."""
    every = {kind: connect(kind, workspace=connector_stack.new_workspace()) for kind in KINDS}
    first = {kind: connected.outside.say("Fix the login page") for kind, connected in every.items()}
    second = {}
    steps = [
        lambda kind, outside: outside.deliver(first[kind]),
        lambda kind, outside: outside.say("Use blue", first[kind].thread),
        lambda kind, outside: second.update({kind: outside.say("Write the manual")}),
    ]
    for step in steps:
        comes_back = kill_server(connector_stack)
        for kind, connected in every.items():
            step(kind, connected.outside)
        comes_back()

    for kind, connected in every.items():
        assert connected.judged("Write the manual")["outcome"] == "accepted", kind
        assert connected.judged("Use blue")["outcome"] == "followed_up", kind
        connected.outside.deliver(second[kind])
        connected.drained()
        login, manual = connected.issues()
        assert "Fix the login page" in login["body"] and "Write the manual" in manual["body"], kind
        assert ["Use blue" in body for body in connected.comments(login["key"])] == [True], kind
        for event, issue in ((first[kind], login), (second[kind], manual)):
            replies = connected.outside.replies(event.thread)
            assert all(issue["key"] in text for text in replies), kind
            assert len(replies) <= 1 or not connected.outside.drops_repeats, kind


@pytest.mark.parametrize("kind", KINDS)
def test_forgeries_strangers_bots_and_its_own_replies_start_nothing(connect, kind):
    connected = connect(kind)
    outside = connected.outside
    assert connected.client.post(f"{connected.path}/test")["ok"]
    assert set(outside.forgeries("A forged request")) <= {401}
    outside.say("From a bot", sender="bot")
    outside.say("From a stranger", sender="stranger")
    request = outside.say("A real request")
    key = connected.judged("A real request")["issue"]
    outside.say("A stranger butts in", request.thread, sender="stranger")

    for words in ("From a stranger", "A stranger butts in"):
        entry = connected.judged(words)
        assert entry["outcome"] == "ignored" and "allow-list" in entry["reason"]
    connected.drained()
    outside.say("The last word", request.thread)
    assert connected.judged("The last word")["sender"] == outside.ada
    assert [issue["key"] for issue in connected.issues()] == [key]
    assert ["The last word" in body for body in connected.comments(key)] == [True]


@pytest.mark.parametrize("kind", KINDS)
def test_faults_lose_and_double_nothing_and_a_thread_can_answer_a_question(connect, staffed, kind):
    steps = ("ask Which colour? | Red | Blue", "say I chose {answer} for @airside.")
    connected = connect(kind, *steps, workspace=staffed[0], repo="shared")
    outside = connected.outside
    request = outside.say("Paint it")
    connected.replied(request.thread, "Which colour?")
    connected.drained()

    outside.expire_tokens()
    outside.faults += ["error", "throttle", "error", *["lose"] * outside.drops_repeats]
    outside.say("2", request.thread)
    connected.replied(request.thread, "I chose Blue")
    connected.drained()
    said = [
        words for text in outside.replies(request.thread) for words in ("Which colour?", "I chose") if words in text
    ]
    assert said == ["Which colour?", "I chose"]
    assert len(connected.issues()) == 1
    wait_for(lambda: connected.show()["health"] == "ok")


@pytest.mark.parametrize("kind", KINDS)
def test_a_backlog_longer_than_a_page_is_taken_once(connect, kind):
    connected = connect(kind)
    connected.outside.hook_url = None
    for number in range(7):
        connected.outside.say(f"Request {number}")
    assert len({connected.judged(f"Request {number}")["issue"] for number in range(7)}) == 7
    assert len(connected.issues()) == 7

import re

import pytest

from airside_connectors.adapters._chat import split
from tests.connectors.connecting import new_stand_in
from tests.support.stack import wait_for

KINDS = ("slack", "feishu", "telegram", "dingtalk", "wecom")


def test_a_long_reply_to_a_direct_message_arrives_whole_in_parts_and_pings_nobody(connect, staffed):
    words = [f"<{number}&😀😀😀😀😀>" for number in range(720)]
    pings = '<!channel> <@all> <at user_id="all"></at> @all'
    step = f"say {pings} {' '.join(words)} The-end"
    every = {kind: connect(kind, step, workspace=staffed[0], repo="shared", name=f"long-{kind}") for kind in KINDS}
    threads = {kind: each.outside.say("Tell me all", direct=True).thread for kind, each in every.items()}
    for kind, connected in every.items():
        connected.replied(threads[kind], "The-end")
        parts = connected.outside.replies(threads[kind])[1:]
        assert len(parts) > 1, kind
        assert re.findall(r"(\d+)&", " ".join(parts)) == [str(number) for number in range(720)], kind
        live = {"slack": ("<!", "<@"), "telegram": ()}.get(kind, ("<at", "<@", "@all"))
        assert not [ping for ping in live if ping in parts[0]], kind


def test_a_reply_that_fails_between_its_parts_goes_on_from_there(connect, staffed):
    connected = connect("dingtalk", f"say {'word ' * 1000}The-end", workspace=staffed[0], repo="shared")
    outside = connected.outside

    class Posts(list):
        def append(self, text):
            super().append(text)
            outside.faults.append("error")

    with outside.offline():
        thread = outside.say("Tell me all").thread
        thread.posts = Posts()
    connected.replied(thread, "The-end")
    assert " ".join(thread.posts).count("word") == 1000


@pytest.mark.parametrize("kind", ["slack", "feishu"])
def test_what_was_said_while_offline_is_read_from_history_and_chatter_is_not_kept(connect, kind):
    connected = connect(kind)
    outside = connected.outside
    thread = outside.say("The first request").thread
    key = connected.judged("The first request")["issue"]
    with outside.offline():
        outside.say("Lunch, anyone?", addressed=False)
        outside.say("A plain follow-up", thread, addressed=False)
        for number in range(4):
            outside.say(f"Missed {number}")
    assert connected.judged("A plain follow-up")["issue"] == key
    assert {connected.judged(f"Missed {number}")["outcome"] for number in range(4)} == {"accepted"}
    assert len(connected.log()) == 6


@pytest.mark.parametrize("kind", ["slack", "feishu"])
def test_a_retried_reply_does_not_overtake_a_request_that_is_only_in_history(connect, kind):
    connected = connect(kind)
    outside = connected.outside
    with outside.offline():
        thread = outside.say("The request").thread
        outside.keeps_while_offline = True
        outside.say("The reply", thread)
    assert [connected.judged(text)["outcome"] for text in ("The request", "The reply")] == ["accepted", "followed_up"]


@pytest.mark.parametrize("kind", ["telegram", "dingtalk", "wecom"])
def test_a_chat_without_threads_stays_with_its_issue_until_new(connect, kind):
    connected = connect(kind)
    outside = connected.outside
    chat = outside.say("One", direct=True).thread
    events = [outside.say(text, chat) for text in ("More on one", "/new Two", "More on two")]
    outside.deliver(events[0])
    one, more, two, last = (connected.judged(text)["issue"] for text in ("One", "More on one", "Two", "More on two"))
    assert one == more != two == last


@pytest.mark.parametrize("kind", KINDS)
def test_a_wrong_secret_fails_the_test_and_the_health_without_being_shown(connect, request, kind):
    request.addfinalizer((outside := new_stand_in(kind)).close)
    secret = next(name for name in outside.settings() if name.endswith(("secret", "token")))
    connected = connect(kind, outside=outside, settings=outside.settings() | {secret: "mistyped"})
    result = connected.client.post(f"{connected.path}/test")
    problems = wait_for(lambda: connected.show()["problems"])
    assert not result["ok"] and "unexpected" not in result["message"] and "mistyped" not in f"{result}{problems}"


def test_a_code_block_is_reopened_in_the_next_part_and_endless_text_is_cut():
    first, second = split("```\n" + "line\n" * 30 + "```", 100, len)
    assert first.endswith("line\n```") and second.startswith("```\nline") and (first + second).count("line") == 30
    assert split("x" * 10_000, 100, len)[-2:] == ["x" * 100, "… The rest is on the issue in Airside."]

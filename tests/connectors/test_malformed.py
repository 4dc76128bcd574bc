"""An event of the wrong shape is refused or skipped, and never holds up the next."""

import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clis.driving import in_a_loop
from tests.connectors.hearing import CHATS, Hearing, sample, signed
from tests.input.damage import ANY_JSON, damaged, seeded

# Telegram's batches and Slack's envelopes are read whole, so half a character in one is a broken connection.
WHOLE_JSON = ANY_JSON.filter(lambda value: not any(bad in json.dumps(value) for bad in ("\\ud", "NaN", "Infinity")))


@pytest.mark.parametrize("kind", CHATS)
@seeded
@given(data=st.data())
@in_a_loop
async def test_a_chat_hears_the_message_after_a_malformed_one(kind, data):
    hearing = Hearing(kind)
    await hearing.hear(data.draw(damaged(sample(kind, "First"), WHOLE_JSON)), sample(kind, "Second"))
    assert "Second" in hearing.taken[-1].text
    for trigger in hearing.taken:
        assert {type(text) for text in (trigger.id, trigger.thread, trigger.text, trigger.sender.id)} == {str}


@pytest.mark.parametrize("kind", ["github", "gitlab", "linear"])
def test_a_signed_webhook_of_any_shape_gets_no_server_error(connect, kind):
    """Gitea's are read by the same code as GitHub's."""
    connected = connect(kind)
    settings = connected.outside.settings()

    def send(payload, event="issue_comment"):
        hook = signed(json.dumps(payload).encode(), event, settings["webhook_secret"])
        return http.post(connected.outside.hook_url, content=hook.body, headers=hook.headers)

    @seeded
    @given(st.data(), st.sampled_from(["issue_comment", "issues", "pull_request", "status"]))
    def send_damaged(data, event):
        payload = sample(kind, "First", settings.get("repository"))
        if event == "issues":
            payload["action"] = "opened"
        answer = send(data.draw(damaged(payload) | ANY_JSON), event)
        assert answer.status_code in (200, 400, 401), answer.text

    with httpx.Client(timeout=60) as http:
        assert send(sample(kind, "Whole", settings.get("repository"))).status_code == 200
        assert kind == "gitlab" or connected.judged("Whole")
        send_damaged()
    connected.outside.say("After the damage")
    assert connected.judged("After the damage")["outcome"] == "accepted"

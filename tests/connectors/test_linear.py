from tests.connectors.connecting import new_stand_in
from tests.support.stack import wait_for


def test_a_delegation_is_acknowledged_with_no_free_slot_and_gets_the_suggested_repository(connect, workspace):
    for name, url in (("web", "git@forge.example:shop/web.git"), ("api", "https://forge.example/shop/api.git")):
        workspace.client.post("repos", {"name": name, "url": url})
    connected = connect("linear", poll_seconds=3600)
    outside = connected.outside
    assert outside.asked["actor"] == "app" and "app:assignable" in outside.asked["scope"].split(",")
    outside.suggested["shop/web"] = 0.9
    session = outside.say("").thread

    links = wait_for(lambda: outside.links.get(session))
    (issue,), (thought,) = connected.issues(), outside.shown(session, "thought")
    assert links[issue["key"]].endswith(issue["key"]) and issue["key"] in thought["content"]["body"]
    assert "ENG-7 Checkout is slow" in issue["title"] and "It takes a minute." in issue["body"]
    assert "agent session" not in issue["body"]
    assert {each["hostname"] for each in outside.candidates} == {"forge.example"}
    assert issue["repos"] == ["web"]


def test_a_session_shows_thinned_progress_a_plan_and_a_choice_and_can_be_stopped(connect, staffed):
    steps = ("plan [x] Read | [>] Fix | [-] Rest", "flood 40", "shell echo hello", "wait go", "ask Which? | A | B")
    connected = connect("linear", *steps, "hang", workspace=staffed[0], repo="shared")
    outside = connected.outside
    session = outside.say("Speed it up").thread

    plan = wait_for(lambda: outside.plans.get(session))
    assert [step["status"] for step in plan] == ["completed", "inProgress", "canceled"]
    action = wait_for(lambda: outside.shown(session, "action"))[0]["content"]
    assert "echo hello" in action["parameter"]
    assert len(outside.shown(session, "thought")) < 20
    key = connected.judged("Speed it up")["issue"]
    connected.release(connected.client.sessions.get(connected.session(key)["id"]))

    (question,) = wait_for(lambda: outside.shown(session, "elicitation"))
    assert (question["signal"], question["metadata"]) == ("select", {"options": [{"value": "A"}, {"value": "B"}]})
    outside.say("Enough", session, signal="stop")
    wait_for(lambda: outside.shown(session, "response"))
    assert [task["status"] for task in connected.settle(key)] == ["cancelled"]
    connected.drained()
    assert len(outside.shown(session, "response", "error")) == 1


def test_near_the_rate_limit_only_acknowledgements_and_results_are_sent(connect, staffed):
    connected = connect("linear", "think Hmm", "shell echo hello", "say Done.", workspace=staffed[0], repo="shared")
    outside = connected.outside
    outside.remaining = 100
    session = outside.say("Tidy up").thread
    connected.replied(session, "Done.")
    assert [each["content"]["type"] for each in outside.activities] == ["thought", "response"]


def test_members_may_ask_but_not_guests_apps_or_another_installation(connect, request):
    request.addfinalizer((outside := new_stand_in("linear")).close)
    connected = connect("linear", outside=outside, settings=outside.settings() | {"members_may_ask": True})
    outside.say("From elsewhere", app_user="another")
    sessions = {sender: outside.say(f"From {sender}", sender=sender).thread for sender in ("guest", "bot", "grace")}
    outcomes = [connected.judged(f"From {sender}")["outcome"] for sender in sessions]
    assert outcomes == ["ignored", "ignored", "accepted"] and len(connected.log()) == 3
    connected.replied(sessions["guest"], "not among those who may ask")


def test_a_revoked_grant_says_how_to_mend_it_and_loses_nothing(connect):
    connected = connect("linear")
    outside = connected.outside
    outside.access = outside.refresh = outside.hook_url = None
    session = outside.say("Asked meanwhile").thread
    wait_for(lambda: "connector authorize" in str(connected.show()["problems"]))
    outside.install(connected.client, connected.name)
    wait_for(lambda: outside.shown(session, "thought"))

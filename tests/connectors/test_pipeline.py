"""The rules that every kind of connector shares."""

import functools
import json

import httpx
import pytest

from airside_cli.stack.ports import free_port
from airside_protocol.problems import Problem
from tests.connectors.connecting import Connected, kill_server, new_stand_in
from tests.connectors.stand_ins._forge import LONG_AGO, TOKEN
from tests.support.members import add_member
from tests.support.stack import wait_for


@pytest.fixture
def at_work(connect, staffed):
    return functools.partial(connect, "gitea", workspace=staffed[0], repo="shared")


def test_outside_text_is_quoted_and_mentions_nobody(connect):
    connected = connect("gitea")
    other = connected.agent()
    text = f"Look\0\r\n\r\n@{other}\r@{other}\u2028\n```\n\n@{other}\n# Orders"
    request = connected.outside.say(text)
    key = connected.judged("Look")["issue"]
    connected.outside.say(f"Again {text}", request.thread, addressed=False)
    connected.judged("Again")

    [issue], [comment] = connected.issues(), connected.comments(key)
    assert issue["title"] == "“Issue 1”"
    assert all(line.startswith(">") for line in [*issue["body"].splitlines()[2:], *comment.splitlines()])
    assert comment.count(f"@{other}") == 3
    assert [task["agent"]["name"] for task in connected.tasks(key)] == [connected.agent_name]


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_label_is_its_adders_request_and_old_or_quoted_mentions_are_none(connect, kind):
    connected = connect(kind)
    outside = connected.outside
    old = outside.new_issue("@airside an old request", "ada", at=LONG_AGO)
    outside.post_hook(*outside.signed(*outside.hook(old), "hook-secret"))
    outside.say("It said:\n\n> @airside do it", old["number"], addressed=False)
    assert connected.judged("It said")["outcome"] == "unaddressed"
    for sender in ("stranger", "ada"):
        outside.label(number := outside.new_issue("Broken", "stranger")["number"], sender)
        entry = connected.judged(f"Issue {number}")
        assert (entry["sender"], entry["outcome"]) == (sender, "accepted" if sender == "ada" else "ignored")
    assert ["> Broken" in issue["body"] for issue in connected.issues()] == [True]


def test_a_follow_up_that_overtakes_its_request_reaches_the_issue(connect):
    connected = connect("gitea")
    outside = connected.outside
    outside.polls_fail = True
    wait_for(lambda: connected.show()["problems"] == ["The service answered 503."])
    number = outside.new_issue("@airside the request", "ada")["number"]
    outside.say("The follow-up", number, addressed=False)
    assert connected.judged("The follow-up")["outcome"] == "unaddressed"
    outside.polls_fail = False
    key = connected.judged("the request")["issue"]
    wait_for(lambda: connected.comments(key))

    connected.client.patch(f"issues/{key}", {"status": "done"})
    outside.say("Thanks", number, addressed=False)
    outside.say("Something new", number)
    assert connected.judged("Thanks")["issue"] is None
    assert connected.judged("Something new")["issue"] not in (None, key)


def test_a_member_links_a_sender_by_a_code_and_an_ignored_request_can_be_judged_again(connect, workspace):
    connected, mo = connect("gitea"), add_member(workspace, "Mo")
    request = connected.outside.say("From a newcomer", sender="stranger")
    ignored = connected.judged("From a newcomer")
    code = mo.post("connectors/gitea/identities")["message"]
    for sender in ("stranger", "impostor"):
        connected.outside.say(f"{sender} {code}", request.thread, sender=sender)
        assert connected.judged(f"{sender} link")["outcome"] == ("applied" if sender == "stranger" else "ignored")

    workspace.cli("connector", "retry", "gitea", ignored["seq"])
    assert connected.judged("From a newcomer")["outcome"] == "accepted"
    [issue] = connected.issues()
    assert (issue["creator"]["name"], issue["assignee"]["name"]) == ("Mo", "Mo")
    mo.delete("connectors/gitea/identities/me")
    assert connected.show()["identities"] == []


def test_triage_runs_while_every_slot_is_busy_and_can_only_narrow(at_work, staffed):
    connected = at_work("think Busy.", "wait never", scope="change")
    busy = connected.outside.say("Hold the only slot")
    connected.said(key := connected.judged("Hold the only slot")["issue"], "Busy.")
    verdicts = {
        "decline: not ours": (None, "Triage declined it: not ours"),
        "Thinking.\\n**accept answer**: a question": ("answer", "Triage accepted it: a question"),
        "accept pull_request: go far": ("change", "Triage accepted it: go far"),
        "Hmm": (None, "Triage gave no verdict: Hmm"),
    }
    for number, (verdict, (scope, reason)) in enumerate(verdicts.items()):
        rules = {"triage_agent": connected.agent(f"say {verdict}"), "policy": "Only widgets."}
        connected.client.patch(connected.path, rules)
        connected.outside.say(f"Request {number}")
        entry = connected.judged(f"Request {number}")
        mandate = entry["issue"] and connected.client.get(f"issues/{entry['issue']}/outside")["mandate"]
        assert (mandate and mandate["scope"], entry["reason"]) == (scope, reason)
        if entry["issue"]:
            connected.client.patch(f"issues/{entry['issue']}", {"status": "cancelled"})

    connected.outside.say("stop", busy.thread)
    connected.replied(busy.thread, "Stopped")
    assert [task["outcome"] for task in connected.settle(key)] == ["stopped"]


def test_a_mandate_to_answer_makes_no_work_on_other_issues(at_work):
    calls = ['create_issue {"title": "Do it after all"}', 'assign_issue {"issue": "OTHER", "to": "nobody"}']
    connected = at_work(scope="answer")
    other = connected.issue()
    steps = [line for call in calls for line in (f"tool {call.replace('OTHER', other)}", "think Told: {result}")]
    connected.client.patch(connected.path, {"agent": connected.agent(*steps, "say Answered.")})
    connected.replied(connected.outside.say("Just a question").thread, "Answered.")
    [task] = connected.settle(connected.judged("Just a question")["issue"])
    told = [each["body"] for each in connected.activities(task) if each["body"].startswith("Told:")]
    assert ["mandate is only to answer" in each for each in told] == [True, True]


def test_a_refusal_in_a_batch_undoes_only_its_own_request(connect, workspace):
    connected, mo = connect("gitea"), add_member(workspace, "Mo")
    outside, client = connected.outside, connected.client
    outside.say(mo.post("connectors/gitea/identities")["message"], sender="stranger")
    connected.judged("link")
    client.patch(f"agents/{connected.agent_name}", {"private": True})
    client.patch(connected.path, {"enabled": False})
    outside.hook_url = None
    for text, sender in (("First", "ada"), ("Second", "stranger"), ("Third", "ada")):
        outside.new_issue(f"@airside {text}", sender)
    client.patch(connected.path, {"enabled": True})
    assert "is private" in connected.judged("Second")["reason"]
    keys = sorted(connected.judged(text)["issue"] for text in ("First", "Third"))
    assert [issue["key"] for issue in connected.issues()] == keys == ["AIR-1", "AIR-2"]
    assert [client.get(f"issues/{key}/outside")["mandate"]["sender"] for key in keys] == ["ada", "ada"]


def test_a_connector_is_removed_cleanly_in_the_midst_of_a_backlog(workspace, connector_stack):
    outside, log = new_stand_in("github"), connector_stack.home / "logs/server.log"
    connected, before = Connected(workspace, "github", outside, enabled=False), log.stat().st_size
    outside.hook_url = None
    for number in range(300):
        outside.new_issue(f"@airside Request {number}", "ada")
    connected.client.patch(connected.path, {"enabled": True})
    wait_for(lambda: connected.client.get("issues", limit=1)["items"])
    connected.client.delete(connected.path)
    wait_for(lambda: not connector_stack.sql("select from pg_locks where locktype = 'advisory'"))
    outside.close()
    assert b"connector failed" not in log.read_bytes()[before:]
    assert all(issue["delegate"] for issue in connected.client.all("issues"))


def test_only_a_linked_member_approves_a_tool(at_work):
    connected = at_work("approval touch approved", "say Finished that.")
    connected.client.patch(f"agents/{connected.agent_name}", {"approval": "ask"})
    request = connected.outside.say("Run it")
    connected.replied(request.thread, "touch approved")
    connected.outside.say("yes", request.thread)
    connected.replied(request.thread, "only a linked member")
    connected.outside.say(connected.client.post(f"{connected.path}/identities")["message"], request.thread)
    connected.outside.say("Yes!", request.thread)
    connected.replied(request.thread, "Finished that.")
    assert connected.session(connected.judged("Run it")["issue"])["branches"][0]["unmerged"]


def test_a_rejected_token_shows_in_health_and_loses_nothing(connect, workspace):
    connected = connect("gitea")
    outside = connected.outside
    outside.tokens = {"renewed"}
    request = outside.say("During the outage")
    wait_for(lambda: connected.show()["health"] == "failing")
    assert "rejected the credentials" in workspace.refusal("connector", "test", "gitea")
    edited = workspace.json("connector", "edit", "gitea", "--set", "token=renewed")
    connected.replied(request.thread, "Working on it")
    wait_for(lambda: connected.show()["health"] == "ok")
    wait_for(lambda: "connector.updated" in json.dumps(connected.client.all("audit")))
    shown = json.dumps([edited, connected.client.all("audit")]) + workspace.stack.logs()
    assert not any(secret in shown for secret in (TOKEN, "renewed", "hook-secret"))


def test_bad_settings_and_bad_webhooks_are_refused_by_name(connect):
    connected = connect("gitea")
    outside, client = connected.outside, connected.client
    good = {"name": "second", "kind": "gitea", "agent": connected.agent_name, "settings": outside.settings()}
    for change, words in [
        ({"kind": "fax"}, "no kind of connector called 'fax'"),
        ({"settings": {"repository": "../../admin"}}, "repository: String should match.*url: Field required"),
        ({"settings": outside.settings() | {"tokn": "x"}}, "tokn: Extra inputs"),
        ({"kind": "github", "settings": {"repository": "a/b"}}, "either token, or app_id"),
        ({"triage_agent": connected.agent_name}, "needs a written policy"),
        ({}, "already opens the pull requests"),
    ]:
        with pytest.raises(Problem, match=words):
            client.post("connectors", good | change)
    with pytest.raises(Problem, match="url cannot be changed"):
        client.patch(connected.path, {"settings": {"url": f"{outside.url}/elsewhere"}})
    assert outside.post_hook(*outside.signed("issues", [], "hook-secret")) == 400
    assert httpx.post(outside.hook_url[:-1] + "x").status_code == 404


def test_one_replica_runs_a_connector_and_another_takes_over(connect, connector_stack):
    connected, stack = connect("gitea"), connector_stack
    connected.outside.hook_url = None
    connected.outside.say("Before")
    connected.judged("Before")
    with stack.spawn("serve", "connectors", env=stack.server_env | {"AIRSIDE_PORT": str(free_port())}) as replica:
        try:
            wait_for(
                lambda: len(stack.sql("select from pg_stat_activity where query like 'select pg_try_advisory_lock%'")),
                120,
            )
            requests = [connected.outside.say(f"Beside {number}") for number in range(3)]
            connected.judged("Beside 2")
            comes_back = kill_server(stack)
            requests.append(connected.outside.say("After"))
            connected.replied(requests[-1].thread, "Working on it")
            comes_back()
            connected.drained()
        finally:
            replica.kill()
    assert [len(connected.outside.replies(request.thread)) for request in requests] == [1] * 4
    assert len(connected.issues()) == 5


def test_the_operators_address_rules_hold(stack):
    """The shared stack allows no loopback address, so it must not reach the stand-in."""
    outside = new_stand_in("gitea")
    connected = Connected(stack.new_workspace(), "gitea", outside, enabled=False)
    assert "AIRSIDE_OUTBOUND_ALLOW" in connected.client.post(f"{connected.path}/test")["message"]
    assert outside.exchanges == []
    outside.close()

"""Pull requests on the forges' stand-ins, pushed to a real git server."""

import pytest

from airside_protocol.problems import Problem
from tests.connectors.git_server import served_clone
from tests.support.stack import git, wait_for


@pytest.fixture
def forge(connect, staffed, tmp_path):
    """A connector whose repository is a member's checkout, with one request made."""
    workspace, _ = staffed

    def make(kind, **fields):
        steps = ("append work.txt A line.", "say Added.\\n/merge")
        connected = connect(kind, *steps, workspace=workspace, repo="shared", **fields)
        connected.outside.clone_url, connected.remote = url, tmp_path / "remote.git"
        connected.request = connected.outside.say("Add a line")
        connected.key = connected.judged("Add a line")["issue"]
        return connected

    with served_clone(workspace.client.get("repos/shared")["path"], tmp_path) as url:
        yield make


def opened(connected, count=1):
    wait_for(lambda: len(connected.client.get(f"issues/{connected.key}/outside")["pull_requests"]) == count)
    return connected.outside.pulls()[count - 1]


def pushed_lines(connected, pull):
    return git(connected.remote, "show", f"{pull['branch']}:work.txt").count("A line.")


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_reviews_and_failed_checks_wake_the_session_and_a_merge_completes_the_issue(forge, kind):
    connected = forge(kind)
    outside, pull = connected.outside, opened(connected)
    assert (pull["target"], connected.status(connected.key)) == ("main", "in_review")
    assert kind != "gitlab" or "\n/merge" not in pull["body"]

    outside.review_line(pull["number"], "work.txt", "Add another")
    wait_for(lambda: pushed_lines(connected, pull) == 2)
    outside.failing.add(pull["commit"])
    wait_for(lambda: pushed_lines(connected, pull) == 3)
    review, checks = connected.prompts(connected.session(connected.key))[1:]
    assert "> work.txt:1" in review["body"] and "> tests: " in checks["body"]

    connected.drained()
    pull["state"] = "merged"
    wait_for(lambda: connected.status(connected.key) == "done")
    connected.replied(connected.request.thread, "was merged")
    assert len(outside.pulls()) == 1


@pytest.mark.parametrize("deletes_branch", [False, True])
def test_a_fix_made_after_an_unnoticed_merge_goes_to_a_fresh_branch(forge, deletes_branch):
    connected = forge("github")
    first = opened(connected)
    connected.drained()
    connected.outside.polls_fail = True
    wait_for(lambda: connected.show()["health"] == "failing", what="polling to fail")
    first["state"] = "merged"
    if deletes_branch:
        git(connected.remote, "branch", "-D", first["branch"])

    connected.outside.say("One more fix", connected.request.thread)
    second = opened(connected, 2)
    assert second["branch"] != first["branch"] and pushed_lines(connected, second)
    if deletes_branch:
        assert first["branch"] not in git(connected.remote, "branch", "--format=%(refname:short)").split()
    else:
        assert pushed_lines(connected, first) == 1
    assert any("has therefore not landed" in body for body in connected.comments(connected.key))


def test_only_a_member_opens_one_for_a_change_and_closing_it_tells_the_assignee(forge):
    connected = forge("github", scope="change")
    connected.replied(connected.request.thread, "Added.")
    connected.drained()
    assert connected.outside.pulls() == []

    connected.outside.faults.append("lose")
    connected.client.post(f"sessions/{connected.session(connected.key)['id']}/pull-request", {})
    opened(connected)["state"] = "closed"
    wait_for(lambda: any("closed without merging" in (n["body"] or "") for n in connected.client.all("inbox")))
    assert (len(connected.outside.pulls()), connected.status(connected.key)) == (1, "in_review")


def test_a_mandate_to_answer_lets_nothing_land_even_after_the_rules_widen(forge, connector_stack):
    connected = forge("github", scope="answer")
    connected.replied(connected.request.thread, "Added.")
    assert connected.client.patch(connected.path, {"scope": "pull_request"})["policy_version"] == 2
    session = connected.session(connected.key)
    for action, body in (("pull-request", {}), ("merge", {"head": session["branches"][0]["head"]})):
        with pytest.raises(Problem, match="mandate is only to answer"):
            connected.client.post(f"sessions/{session['id']}/{action}", body)
    mandate = connected.client.get(f"issues/{connected.key}/outside")["mandate"]
    assert (mandate["sender"], mandate["scope"], mandate["policy_version"]) == ("ada", "answer", 1)
    with pytest.raises(Exception, match="mandates cannot be changed"):
        connector_stack.sql("update mandates set scope = 'pull_request'")
    assert connected.outside.pulls() == []

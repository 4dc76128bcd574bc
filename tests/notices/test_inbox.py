"""Who is subscribed, and who is told of what."""

import pytest

from airside_protocol.problems import Problem
from tests.support.board import script
from tests.support.feeds import open_feed
from tests.support.members import add_member
from tests.support.notices import emit, member_id, settle
from tests.support.stack import wait_for


def told(client, **filters):
    """Oldest first."""
    return [(notice["type"], notice["body"]) for notice in reversed(client.all("inbox", **filters))]


def test_those_involved_stay_subscribed_and_nobody_hears_of_their_own_act(workspace):
    owner, ann, bob, cy, dee = (
        workspace.client,
        add_member(workspace, "Ann"),
        add_member(workspace, "Bob"),
        add_member(workspace, "Cy"),
        add_member(workspace, "Dee"),
    )
    key = owner.issues.create({"title": "Fix it", "to": "Ann"})["key"]
    bob.issues.comment(key, "@Cy and @Bob, but not `@Dee`")
    owner.issues.assign(key, to="Bob")
    ann.issues.comment(key, "Over to you")
    bob.issues.edit(key, {"status": "done"})
    settle(workspace.stack)

    first, second, done = "@Cy and @Bob, but not `@Dee`", ("comment", "Over to you"), ("status", "done")
    assert told(owner) == [("comment", first), second, done]
    assert told(ann) == [("assigned", ""), ("comment", first), done]
    assert told(bob) == [("assigned", ""), second]
    assert told(cy) == [("mentioned", first), second, done]
    assert told(dee) == []
    newest = cy.all("inbox")[0]
    assert (newest["title"], newest["summary"]) == ("Fix it", "Bob changed its status")
    assert newest["path"] == f"/{workspace.slug}/issues/{key}"
    assert len(dee.get(f"issues/{key}/subscription")["subscribers"]) == 4


def test_unsubscribing_holds_until_a_mention(workspace):
    owner, ann = workspace.client, add_member(workspace, "Ann")
    key = ann.issues.create({"title": "Noisy"})["key"]
    assert ann.get(f"issues/{key}/subscription")["subscribed"]
    assert not ann.delete(f"issues/{key}/subscription")["subscribed"]
    for body in ("unheard", "@Ann look", "heard"):
        owner.issues.comment(key, body)
    settle(workspace.stack)
    assert told(ann) == [("mentioned", "@Ann look"), ("comment", "heard")]


def test_an_inbox_is_its_members_alone_to_read_mark_and_archive(workspace):
    owner, ann = workspace.client, add_member(workspace, "Ann")
    keys = [ann.issues.create({"title": f"Issue {n}"})["key"] for n in range(2)]
    assert workspace.json("inbox", "subscribe", keys[0].lower())["subscribed"]
    owner.put(f"issues/{keys[1]}/subscription")
    for number, key in enumerate(keys * 2):
        ann.issues.comment(key, f"\x1b[2J{number}")
    settle(workspace.stack)
    ids = [notice["id"] for notice in owner.all("inbox", limit=3)]
    assert owner.get("inbox/count") == {"unread": 4}

    for act in (lambda: ann.get(f"inbox/{ids[0]}"), lambda: ann.patch(f"inbox/{ids[0]}", {"read": True})):
        with pytest.raises(Problem, match="Your inbox has no notice"):
            act()
    assert owner.post("inbox/read", {"up_to": ids[1], "issue": keys[1]}) == {"unread": 3}
    assert workspace.json("inbox", "archive", ids[0])["read"]
    assert [notice["id"] for notice in workspace.json("inbox", "--unread")] == [ids[1], ids[3]]
    assert "Ann commented: \ufffd[2J2" in workspace.cli("inbox").stdout
    assert owner.post("inbox/archive") == {"unread": 0}
    assert (told(owner), len(told(owner, archived=True))) == ([], 4)


def test_a_notice_event_reaches_only_the_members_that_it_names(workspace):
    ann, bob = add_member(workspace, "Ann"), add_member(workspace, "Bob")
    stranger = workspace.stack.new_workspace().client
    emit(workspace, "notice", to=[member_id(ann), member_id(stranger), "nobody"], title="Budget", body="80% is spent")
    settle(workspace.stack)
    assert [(notice["title"], notice["body"]) for notice in ann.all("inbox")] == [("Budget", "80% is spent")]
    assert told(bob) == told(stranger) == told(workspace.client) == []


def test_the_assignee_hears_once_of_each_question_and_end(workspace, start_daemon):
    owner, ann = workspace.client, add_member(workspace, "Ann")
    owner.agents.create({"name": "bot", "runtime": "scripted"})
    early = ann.issues.create({"title": "Before any machine", "to": "bot", "when_online": True})
    settle(workspace.stack)
    machine = start_daemon(owner)
    assert wait_for(lambda: owner.all("inbox"))[0]["issue"] == early["key"]
    ann.delete(f"issues/{early['key']}")

    def delegate(client, *steps):
        key = client.issues.create({"title": "Work", "body": script(*steps), "to": "bot"})["key"]
        return client.tasks.all(issue=key)[0]

    def hears(client, type):
        return wait_for(lambda: [notice for notice in client.all("inbox") if notice["type"] == type])[0]

    asking = delegate(owner, "ask Which colour? | Red | Blue", "say Painted it {answer}")
    assert hears(owner, "question")["session_id"] == asking["session_id"]
    owner.sessions.say(asking["session_id"], "Red")
    assert hears(owner, "task_completed")["summary"] == "bot finished"
    delegate(owner, "fail 401")
    failure = hears(owner, "task_failed")["body"]

    guest = delegate(ann, "hang")
    assert hears(owner, "approval")["task_id"] == guest["id"]
    owner.machines.edit(machine.name, {"shared": False})
    owner.tasks.stop(guest["id"])
    hears(ann, "task_cancelled")

    settle(workspace.stack)
    assert told(owner) == [
        ("question", "Which colour?"),
        ("task_completed", "Painted it Red"),
        ("task_failed", failure),
        ("approval", "Asked for by Ann."),
    ]
    assert failure
    assert told(ann) == [("task_cancelled", "stopped")]

    owner.machines.edit(machine.name, {"shared": True})
    with open_feed(owner) as owners:
        chat = ann.post("chats", {"agent": "bot", "body": script("say Between us")})
        assert hears(ann, "task_completed")["path"] == f"/{workspace.slug}/chats/{chat['id']}"
        owner.issues.create({"title": "End"})
        assert not [event for event in owners.until("issue.created", "End") if chat["id"] in str(event)]
    assert len(told(owner)) == 4


def test_the_assignee_hears_of_stranded_work_and_of_agents_that_need_a_person(workspace):
    owner, ann = workspace.client, add_member(workspace, "Ann")
    owner.agents.create({"name": "bot", "runtime": "scripted"})
    issue = owner.issues.create({"title": "Stuck", "to": "Ann"})
    owner.issues.assign(issue["key"], to="bot", when_online=True)
    emit(workspace, "task.stranded", owner.tasks.all()[0]["id"], issue_id=issue["id"])
    emit(workspace, "issue.needs_person", issue["id"], issue_id=issue["id"])
    settle(workspace.stack)
    assert [type for type, _ in told(ann)] == ["assigned", "task_stranded", "needs_person"]
    assert [type for type, _ in told(owner)] == ["task_stranded"]


def test_a_mention_in_a_description_tells_and_a_deleted_comment_leaves_the_inbox(workspace):
    owner, ann = workspace.client, add_member(workspace, "Ann")
    key = owner.issues.create({"title": "Look", "body": "What do you think, @Ann?"})["key"]
    comment = owner.issues.comment(key, "Pasted by mistake")
    settle(workspace.stack)
    owner.delete(f"comments/{comment['id']}")
    assert told(ann) == [("mentioned", ""), ("comment", "")]
    owner.delete(f"issues/{key}")
    assert told(ann) == []

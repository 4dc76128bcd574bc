"""Editing issues: relations, bulk edits, deletion and the timeline."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from airside_client import Problem
from tests.support.stack import wait_for


@pytest.fixture
def bot(client):
    """An agent with no machine, whose tasks stay queued."""
    return {"to": client.agents.create({"name": "bot", "runtime": "scripted"})["name"], "when_online": True}


def test_sub_issues_nest_ten_deep_and_never_in_a_cycle(client, create, refused):
    chain = [create()]
    for _ in range(10):
        chain.append(create(parent=chain[-1]))
    assert refused(create, parent=chain[-1]).code == "too_deep"
    assert refused(client.issues.edit, chain[0], {"parent": create()}).code == "too_deep"
    for parent in (chain[1], chain[5]):
        assert refused(client.issues.edit, chain[1], {"parent": parent}).code == "cycle"
    assert len(client.issues.all()) == 12


def test_a_parent_counts_its_sub_issues_on_the_live_feed(client, create):
    parent = create()
    child, _ = create(parent=parent), create(parent=parent)
    feed = client.events()
    next(feed)
    client.issues.edit(child, {"status": "done"})
    counts = (event["issue"]["sub_issues"] for event in feed if event.get("issue_key") == parent)
    assert {"done": 1, "total": 2} in counts
    assert len(client.issues.all(parent=parent)) == 2


@pytest.mark.parametrize("field", ["parent", "blocked_by"])
def test_two_links_made_at_once_cannot_close_a_cycle(client, create, field):
    def link(pair):
        try:
            client.issues.edit(pair[0], {field: pair[1] if field == "parent" else [pair[1]]})
        except Problem as problem:
            return problem.code
        return "linked"

    with ThreadPoolExecutor(2) as pool:
        for _ in range(8):
            a, b = create(), create()
            assert sorted(pool.map(link, [(a, b), (b, a)])) == ["cycle", "linked"]


def test_blockers_cannot_form_a_long_cycle(client, create, refused):
    first = create()
    last = create(blocked_by=[create(blocked_by=[first])])
    assert refused(client.issues.edit, first, {"blocked_by": [last]}).code == "cycle"


@pytest.mark.parametrize("how", ["closed", "unlinked", "deleted"])
def test_a_blocked_delegate_starts_when_its_blocker_goes(client, create, bot, how):
    blocker = create()
    key = create(blocked_by=[blocker], **bot)
    assert client.tasks.all(issue=key) == []
    match how:
        case "closed":
            client.issues.edit(blocker, {"status": "done"})
        case "unlinked":
            client.issues.edit(key, {"blocked_by": []})
        case "deleted":
            client.issues.delete(blocker)
    assert [task["status"] for task in client.tasks.all(issue=key)] == ["queued"]


def test_an_issue_with_no_repository_uses_its_projects(client, create, bot):
    for name in ("api", "web"):
        client.repos.create({"name": name, "url": f"https://example.com/{name}.git"})
    client.post("projects", {"name": "Tower", "repos": ["web"]})
    assert client.issues.get(create(project="Tower", **bot))["repos"] == ["web"]


def test_a_bulk_edit_changes_all_or_none(client, create, refused):
    for name in ("bug", "ui"):
        client.post("labels", {"name": name})
    keys = [create(labels=["ui"]), create()]
    edit = {"keys": keys, "change": {"add_labels": ["bug"], "status": "done"}, "assign": {"to": "me"}}
    changed = client.post("bulk-edits", edit)["items"]
    assert [[label["name"] for label in issue["labels"]] for issue in changed] == [["bug", "ui"], ["bug"]]
    assert all(issue["status"] == "done" and issue["assignee"] for issue in changed)
    edit = {"keys": keys, "change": {"priority": "low", "parent": keys[1]}}
    assert refused(client.post, "bulk-edits", edit).code == "cycle"
    assert [client.issues.get(key) for key in keys] == changed


def test_the_timeline_has_each_change_at_once_with_its_actor(client, create):
    client.post("labels", {"name": "bug"})
    key = create("Old")
    client.issues.edit(key, {"title": "New", "due_date": "2030-02-01", "labels": ["bug"], "status": "Done"})
    unchanged = client.issues.get(key)
    assert client.issues.edit(key, {"title": "New", "labels": ["BUG"]}) == unchanged
    client.issues.edit(key, {"body": "Text", "position": 5})
    rows = client.all(f"issues/{key}/timeline", limit=2)
    assert [(row["field"], row["from"], row["to"]) for row in rows] == [
        (None, None, None),
        ("due_date", None, "2030-02-01"),
        ("labels", [], unchanged["labels"]),
        ("title", "Old", "New"),
        ("status", "todo", "done"),
        ("body", None, None),
    ]
    assert all(row["actor"] == unchanged["creator"] for row in rows)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"due_date": "2030-02-30"}, "due_date"),
        ({"position": "nan"}, "position"),
        ({"priority": "soon"}, "urgent"),
        ({"title": " "}, "blank"),
        ({"body": "a\0"}, "NUL"),
        ({"body": "界" * 400_000}, "1 MiB"),
    ],
)
def test_bad_fields_are_refused_by_name(client, create, refused, fields, cause):
    assert cause in refused(create, **fields).detail
    assert create() == "AIR-1"


def test_deleting_an_issue_stops_its_agent_and_keeps_its_sub_issues(stack, client, create, refused, start_daemon):
    start_daemon(client, "--slots", 1)
    client.agents.create({"name": "bot", "runtime": "scripted"})
    key = create(body="```script\nsleep 600\n```", to="bot")
    child = create(parent=key)
    client.issues.comment(key, "Reply", client.issues.comment(key, "First")["id"])
    wait_for(lambda: client.tasks.all(issue=key)[0]["status"] == "running")
    said = f"select from activities where session_id = '{client.tasks.all(issue=key)[0]['session_id']}'"
    assert stack.sql(said)
    client.issues.delete(key)
    assert not stack.sql(said)
    assert refused(client.issues.get, key).code == "issue_not_found"
    assert client.issues.get(child)["parent"] is None
    client.issues.assign(child, to="bot")
    assert client.tasks.wait(client.tasks.all(issue=child)[0]["id"])["status"] == "completed"

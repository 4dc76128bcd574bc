"""Threads, reactions, edits and deletion."""

from concurrent.futures import ThreadPoolExecutor

import urllib3

from airside_client import Client, Problem
from tests.support.members import add_member


def test_replies_join_the_thread_of_the_first_comment(client, create, refused):
    key = create()
    first = client.issues.comment(key, "First")
    reply = client.issues.comment(key, "Reply", first["id"][:8])
    assert client.issues.comment(key.lower(), "Again", reply["id"])["parent_id"] == first["id"]
    assert client.issues.comments(key)[0] == first
    assert refused(client.issues.comment, create(), "Elsewhere", first["id"]).code == "comment_not_found"
    assert refused(client.issues.comment, "XYZ-1", "Wrong prefix").code == "issue_not_found"


def test_a_reaction_counts_once_and_can_be_taken_back(client, create, refused):
    path = f"comments/{client.issues.comment(create(), 'Shipped')['id']}/reactions"
    for emoji in ("🎉", "❤️", "🎉"):
        comment = client.put(f"{path}/{emoji}")
    assert comment["reactions"] == [{"emoji": emoji, "actors": [comment["author"]]} for emoji in ("🎉", "❤️")]
    assert [reaction["emoji"] for reaction in client.delete(f"{path}/🎉")["reactions"]] == ["❤️"]
    assert "emoji" in refused(client.put, f"{path}/nice").detail


def test_an_edit_wakes_only_an_agent_that_it_newly_mentions(client, create):
    for name in ("ada", "bob"):
        client.agents.create({"name": name, "runtime": "scripted"})
    comment = client.issues.comment(create(), "@ada look")
    for body in ("@ada and @bob look", "look", "@bob look"):
        comment = client.patch(f"comments/{comment['id']}", {"body": body})
    assert comment["edited_at"]
    assert [prompt["agent"]["name"] for prompt in comment["prompts"]] == ["ada", "bob"]


def test_deleting_a_waiting_mention_cancels_its_task_and_keeps_the_replies(client, create, refused):
    client.agents.create({"name": "bot", "runtime": "scripted"})
    key = create()
    comment = client.issues.comment(key, "@bot do the wrong thing")
    client.issues.comment(key, "A reply", comment["id"])
    client.delete(f"comments/{comment['id']}")
    assert [(c["body"], c["deleted"]) for c in client.issues.comments(key)] == [("", True), ("A reply", False)]
    assert [task["status"] for task in client.tasks.all(issue=key)] == ["cancelled"]
    assert refused(client.patch, f"comments/{comment['id']}", {"body": "Back"}).code == "comment_deleted"


def test_an_agent_gets_the_edited_text_and_a_deleted_text_is_kept_nowhere(stack, client, create, start_daemon):
    client.agents.create({"name": "bot", "runtime": "scripted"})
    key = create(to="bot", when_online=True)
    early, edited = client.issues.comment(key, "hunter2-early"), client.issues.comment(key, "draft-text")
    client.delete(f"comments/{early['id']}")
    client.patch(f"comments/{edited['id']}", {"body": "hunter2-late"})
    start_daemon(client)
    task = client.tasks.wait(client.tasks.all(issue=key)[0]["id"])
    given = client.all(f"tasks/{task['id']}/attempts")[0]["given"]
    assert "hunter2-late" in given and "hunter2-early" not in given and "draft-text" not in given

    client.delete(f"comments/{edited['id']}")
    assert "hunter2" not in client.all(f"tasks/{task['id']}/attempts")[0]["given"]
    assert not stack.sql("select from prompts where body like '%hunter2%'")
    assert edited["id"] not in [result["comment_id"] for result in client.all("search", q="hunter2")]


def test_plain_requests_with_no_idempotency_key_write_and_announce_the_same(client):
    def post(path, body):
        headers = {"Authorization": f"Bearer {client.token}"}
        return urllib3.request("POST", client.address(path), json=body, headers=headers, timeout=60).json()

    client.agents.create({"name": "bot", "runtime": "scripted"})
    feed = client.events()
    next(feed)
    issue, comment = post("issues", {"title": "Plain"}), post("issues/air-1/comments", {"body": "Plain"})
    assert (issue, [comment]) == (client.issues.get("AIR-1"), client.issues.comments("AIR-1"))
    heard = (event for event in feed if event["type"] in ("issue.created", "comment.created"))
    assert (next(heard)["issue"], next(heard)["comment"]) == (issue, comment)
    assert post("issues/XYZ-1/comments", {"body": "Lost"})["code"] == "issue_not_found"
    client.issues.assign("AIR-1", to="bot", when_online=True)
    assert len(post("issues/1/comments", {"body": "Heard"})["prompts"]) == 1


def test_requests_that_arrive_together_each_get_their_own_answer(client, create):
    key, ann = create(), add_member(client, "Ann")
    callers = {
        "owner": (client, "Same words"),
        "ann": (ann, "Same words"),
        "invalid": (ann, "A \0 in it"),
        "invalid_token": (Client(client.url, "air_unknown", client.workspace), "Same words"),
        "workspace_not_found": (Client(client.url, client.token, "a\0b"), "Same words"),
    }

    def post(name):
        caller, body = callers[name]
        try:
            return "ann" if caller.issues.comment(key, body)["author"]["name"] == "Ann" else "owner"
        except Problem as problem:
            return problem.code

    names = [*callers] * 30
    with ThreadPoolExecutor(15) as pool:
        assert list(pool.map(post, names)) == names
    assert len(client.issues.comments(key)) == 60

"""What the live feed shows to whom, how it resumes, and what becomes of a slow client."""

import asyncio
import base64
import os
import socket

import pytest

from airside_protocol.problems import Problem
from tests.support.feeds import TRANSPORTS, open_feed
from tests.support.members import add_member, agent_at_work
from tests.support.notices import member_id, settle, transaction
from tests.support.stack import wait_for

by_each_transport = pytest.mark.parametrize("transport", TRANSPORTS)


def write(workspace, *events):
    async def run():
        async with transaction(workspace.stack, workspace.slug) as tx:
            for type, data in events:
                tx.emit(type, **data)

    asyncio.run(run())


def up_to_now(client, feed):
    """Every event so far, which a new issue marks the end of."""
    title = os.urandom(4).hex()
    client.issues.create({"title": title})
    return feed.until("issue.created", title)[:-1]


def types(events):
    return [event["type"] for event in events]


@by_each_transport
def test_a_member_gets_only_what_they_may_see_live_and_on_resuming(workspace, transport):
    owner, ann, elsewhere = workspace.client, add_member(workspace, "Ann"), workspace.stack.new_workspace().client
    ann_id = member_id(ann)
    settle(workspace.stack)
    with open_feed(owner, transport) as owners, open_feed(ann, transport) as anns:
        assert owners.first["type"] == "ready"
        elsewhere.issues.create({"title": "In another workspace"})
        owner.post("invitations", {"role": "member"})
        write(workspace, ("session.prompted", {"private_to": ann_id}), ("notice", {"to": [ann_id], "title": "Hers"}))
        ann.agents.create({"name": "bot", "runtime": "scripted"})
        wait_for(lambda: ann.all("inbox"))
        owner.issues.create({"title": "End"})
        live = {owner: owners.until("issue.created", "End"), ann: anns.until("issue.created", "End")}

    assert types(live[owner]) == ["invitation.created", "agent.created", "issue.created"]
    assert set(types(live[ann])) == {"session.prompted", "notice", "agent.created", "inbox.received", "issue.created"}
    for client, events in live.items():
        with open_feed(client, transport, after=owners.first["cursor"]) as resumed:
            assert types(resumed.until("issue.created", "End")) == types(events)


def test_a_stranger_gets_no_feed_and_a_filter_narrows_one(workspace):
    owner, stranger = workspace.client, add_member(workspace.stack.new_workspace(), "Eve")
    stranger.workspace = workspace.slug
    with pytest.raises(Problem) as refusal, open_feed(stranger):
        pass
    assert refusal.value.status in (403, 404)

    wanted, other = (owner.issues.create({"title": title})["key"] for title in ("Wanted", "Other"))
    with open_feed(owner, issue=wanted) as feed:
        for key in (other, wanted):
            owner.issues.comment(key, "Hello")
        assert {event["issue_key"] for event in feed.until("comment.created")} == {wanted}


@by_each_transport
def test_resuming_across_many_pages_while_events_arrive_gives_each_once(workspace, transport):
    owner = workspace.client
    with open_feed(owner) as watcher:
        write(workspace, *[("sample.seen", {"number": number}) for number in range(350)])
        up_to_now(owner, watcher)
        with open_feed(owner, transport, after=watcher.first["cursor"]) as feed:
            write(workspace, *[("sample.seen", {"number": number}) for number in range(350, 700)])
            events = up_to_now(owner, feed)
    assert [event["data"]["number"] for event in events if event["type"] == "sample.seen"] == list(range(700))


def test_a_slow_transactions_event_comes_after_a_cursor_that_has_passed_its_writing(workspace):
    owner = workspace.client

    async def overtake():
        async with transaction(workspace.stack, workspace.slug) as tx:
            insert = "insert into outbox (workspace_id, actor_id, type, data) values ($1, $1, 'sample.slow', '{}')"
            await tx.connection.execute(insert, tx.workspace_id)
            with open_feed(owner) as feed:
                owner.issues.create({"title": "Quick"})
                return feed.until("issue.created")

    seen = asyncio.run(overtake())
    assert "sample.slow" not in types(seen)
    with open_feed(owner, headers={"Last-Event-ID": seen[-1]["cursor"]}) as feed:
        assert types(up_to_now(owner, feed)) == ["sample.slow"]


def test_a_cursor_from_the_future_resets_and_a_malformed_one_is_refused(workspace):
    with open_feed(workspace.client, after=10**30) as feed:
        assert feed.first["type"] == "reset"
        workspace.client.issues.create({"title": "News"})
        assert feed.until("issue.created", "News")
    with pytest.raises(Problem, match="Check after"), open_feed(workspace.client, after="yesterday"):
        pass


def stalled_client(workspace, transport):
    """It reads as far as `ready`, and no more."""
    upgrade = ["Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"]
    upgrade.append(f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}")
    lines = [f"GET /api/v1/workspaces/{workspace.slug}/events HTTP/1.1", "Host: airside"]
    lines += [f"Authorization: Bearer {workspace.token}", *(upgrade if transport == "websocket" else []), "", ""]
    connection, heard = socket.socket(), b""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", workspace.stack.port))
    connection.sendall("\r\n".join(lines).encode())
    while b'"ready"' not in heard:
        heard += connection.recv(4096)
    return connection


def test_a_client_that_stops_reading_is_cut_off_and_holds_up_nobody(workspace):
    owner = workspace.client
    key = owner.issues.create({"title": "Large", "body": "x" * 1_000_000})["key"]
    with (
        stalled_client(workspace, "sse") as by_sse,
        stalled_client(workspace, "websocket") as by_websocket,
        open_feed(owner) as healthy,
    ):
        for round in range(8):
            for step in range(4):
                owner.issues.edit(key, {"title": f"{round}.{step}"})
            assert healthy.until("issue.updated", f"{round}.3")
        for stalled in (by_sse, by_websocket):
            wait_for(lambda stalled=stalled: stalled.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), what="a reset")
        owner.issues.comment(key, "Still live")
        assert healthy.until("comment.created")[-1]["comment"]["body"] == "Still live"


def test_an_agents_feed_leaves_out_what_is_for_members(workspace, start_daemon):
    owner = workspace.client
    agent, task = agent_at_work(owner, start_daemon(owner))
    with open_feed(agent, TRANSPORTS[0]) as agents, open_feed(owner, TRANSPORTS[0]) as owners:
        write(workspace, ("connector.created", {}), ("app.created", {}))
        owner.issues.create({"title": "End"})
        assert {"connector.created", "app.created"} <= set(types(owners.until("issue.created", "End")))
        assert not {"connector.created", "app.created"} & set(types(agents.until("issue.created", "End")))
    owner.tasks.stop(task["id"])

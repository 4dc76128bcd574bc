"""Two replicas of the api and the notifier: the feed, presence and retention, and life without NATS and Redis."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from airside_cli.stack.ports import free_port
from airside_client import Client
from tests.support.feeds import open_feed
from tests.support.members import add_member
from tests.support.notices import member_id, settle
from tests.support.stack import wait_for


@pytest.fixture(scope="module")
def cluster(new_module_stack):
    stack = new_module_stack({"AIRSIDE_CLOCKS__SWEEP": 0.3, "AIRSIDE_RETENTION__EVERY": 0.3}, ["--no-daemon"])
    port = free_port()
    stack.second_url = f"http://127.0.0.1:{port}"

    def is_ready():
        assert replica.poll() is None
        try:
            return urllib3.request("GET", f"{stack.second_url}/readyz", retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    with stack.spawn("serve", "api", "notifier", env=stack.server_env | {"AIRSIDE_PORT": str(port)}) as replica:
        try:
            wait_for(is_ready, timeout=120)
            yield stack
        finally:
            replica.kill()


@pytest.fixture
def team(cluster):
    return cluster.new_workspace()


def on_second(cluster, client):
    return Client(cluster.second_url, client.token, client.workspace)


def online(client):
    return [member["name"] for member in client.get("presence")["online"]]


def test_replicas_agree_on_one_order_and_tell_each_notice_once(cluster, team):
    ann, writers = add_member(team, "Ann"), [team.client, on_second(cluster, team.client)]
    keys = [ann.issues.create({"title": f"Issue {number}"})["key"] for number in range(4)]
    settle(cluster)
    with open_feed(writers[0]) as first, open_feed(writers[1], "websocket") as second, ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: writers[n % 2].issues.comment(keys[n % 4], str(n)), range(60)))
        team.client.issues.create({"title": "End"})
        heard = [feed.until("issue.created", "End") for feed in (first, second)]
    assert heard[0] == heard[1]
    assert sorted(int(event["comment"]["body"]) for event in heard[0] if event["comment"]) == list(range(60))
    with open_feed(writers[1], after=heard[0][29]["cursor"]) as moved:
        assert moved.until("issue.created", "End") == heard[0][30:]
    settle(cluster)
    assert sorted(int(notice["body"]) for notice in ann.all("inbox")) == list(range(60))


def test_a_member_is_online_on_every_replica_while_any_feed_of_theirs_is_open(cluster, team):
    ann, elsewhere = on_second(cluster, add_member(team, "Ann")), cluster.new_workspace().client
    assert online(team.client) == []
    with open_feed(ann, "websocket"):
        with open_feed(ann):
            wait_for(lambda: online(team.client) == ["Ann"])
        assert (online(ann), online(elsewhere)) == (["Ann"], [])
    wait_for(lambda: online(team.client) == online(ann) == [])


def test_retention_keeps_history_and_resets_a_cursor_into_what_it_pruned(cluster, team):
    owner, ann = team.client, add_member(team, "Ann")
    owner.agents.create({"name": "bot", "runtime": "scripted"})
    owner.post("webhooks", {"name": "off", "url": "https://receiver.invalid", "enabled": False})
    key = ann.issues.create({"title": "Old"})["key"]
    owner.issues.assign(key, to="bot", when_online=True)

    def leave_traces(text):
        cluster.sql("insert into raw_output (task_id, attempt, text) select id, 1, $1 from tasks", text)
        owner.issues.comment(key, text)
        owner.post("webhooks/off/test")
        settle(cluster)
        wait_for(lambda: not cluster.sql("select from deliveries where state = 'pending'"))
        settle(cluster)

    with open_feed(owner) as before:
        leave_traces("old")
    history = [len(owner.all(path)) for path in (f"issues/{key}/timeline", "audit")]
    for table in ("raw_output", "deliveries", "notices"):
        cluster.sql(f"update {table} set created_at = created_at - interval '2 years'")
    with open_feed(owner) as after:
        cluster.sql("update events set at = at - interval '31 days'")
    leave_traces("new")

    wait_for(lambda: [row["text"] for row in cluster.sql("select text from raw_output")] == ["new"])
    wait_for(lambda: [notice["body"] for notice in ann.all("inbox")] == ["new"])
    wait_for(lambda: len(owner.all("webhooks/off/deliveries")) == 1)
    wait_for(lambda: len(cluster.sql("select from events where type = 'comment.created'")) == 1)
    assert [len(owner.all(path)) for path in (f"issues/{key}/timeline", "audit")] == history
    with (
        open_feed(owner, after=before.first["cursor"]) as stale,
        open_feed(owner, after=after.first["cursor"]) as fresh,
    ):
        assert (stale.first["type"], fresh.first["type"]) == ("reset", "ready")
        assert fresh.until("comment.created")[-1]["comment"]["body"] == "new"


def test_without_nats_and_redis_events_flow_and_a_removed_member_is_cut_off(cluster, team):
    owner, ann, bob = team.client, on_second(cluster, add_member(team, "Ann")), add_member(team, "Bob")
    bob_id, supervisor = member_id(bob), cluster.pids()["supervisor"]
    with open_feed(ann) as anns, open_feed(bob) as bobs:
        os.kill(supervisor, signal.SIGSTOP)  # so that they stay down
        try:
            cluster.kill("nats", "redis")
            owner.delete(f"members/{bob_id}")
            owner.issues.create({"title": "Unaided", "to": "Ann"})
            assert anns.until("inbox.received")
            assert [event["type"] for event in bobs][-1] == "member.removed"
            assert online(ann) == ["Ann"]
        finally:
            os.kill(supervisor, signal.SIGCONT)
        wait_for(lambda: online(owner) == ["Ann"])
        owner.issues.create({"title": "Aided again"})
        assert anns.until("issue.created", "Aided again")

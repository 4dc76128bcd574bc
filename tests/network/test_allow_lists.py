"""Which tasks get an allow-list, what is on it, and who may add to it."""

import asyncio
import contextlib
import hashlib
import json
import uuid

import pytest

from airside_client import Client, Problem
from airside_protocol import subjects
from airside_protocol.briefs import TASK_TOKEN_PREFIX
from tests.connectors.connecting import Connected, new_stand_in
from tests.network.webhooks import fire_webhook
from tests.support.automation import begin
from tests.support.members import add_member, refusal, signed_in_as
from tests.support.simulated_daemon import Refused

pytestmark = pytest.mark.anyio


async def begin_as_agent(board, daemon):
    """Start the next task, and return its brief with a client that has its token. Call that from a thread."""

    async def mask_nothing(call):
        await call.respond(json.dumps({"value": json.loads(call.data)["value"]}).encode())

    await daemon.nats.subscribe(subjects.calls(daemon.id, daemon.welcome["lease_id"], "mask"), cb=mask_nothing)
    offer, token = await daemon.offer(), TASK_TOKEN_PREFIX + uuid.uuid4().hex
    attempt = {"task_id": offer["task_id"], "attempt": offer["attempt"]}
    daemon.held[offer["task_id"], offer["attempt"]] = 0
    token_hash = hashlib.sha256(token.encode()).hexdigest()
    await daemon.start(brief := await daemon.ask("claim", **attempt, token_hash=token_hash, keeps_allow_lists=True))
    return brief, Client(board.client.url, token, board.client.workspace)


async def prompts_of(daemon, brief):
    restricted = brief["allowed_hosts"] is not None
    return await daemon.ask("prompts", task_id=brief["task_id"], attempt=brief["attempt"], restricted=restricted)


def test_a_repositorys_hosts_are_checked_shown_and_exported(board, tmp_path):
    hosts = ["--allow-host", "Docs.Example.com.", "--allow-host", "*.bücher.example", "--allow-host", "[2001:DB8::1]"]
    repo = board.json("repo", "add", "git@git.example.com:team/shop.git", "--network", "restricted", *hosts)
    stored = ["docs.example.com", "*.xn--bcher-kva.example", "2001:db8::1"]
    assert (repo["network"], repo["allowed_hosts"]) == ("restricted", stored)
    assert "docs.example.com" in board.cli("repo", "show", "shop").stdout
    for wrong in (
        "*",
        "*.com",
        "a*.example.com",
        "[ab].example.com",
        "https://example.com",
        "example.com:443",
        "127.1",
    ):
        assert refusal(board.client.repos.edit, "shop", {"allowed_hosts": [wrong]}) == "invalid", wrong
    assert "no scheme, port or path" in board.refusal("repo", "edit", "shop", "--allow-host", "example.com/docs")
    for own in ("localhost", "db.localhost", "127.0.0.2", "::ffff:127.0.0.1", "0.0.0.0", "fe80::1"):
        with pytest.raises(Problem, match="only its owner can grant it"):
            board.client.repos.edit("shop", {"allowed_hosts": [own]})

    (file := tmp_path / "airside.yaml").write_text(board.cli("export").stdout)
    repo = board.json("repo", "edit", "shop", "--network", "open", "--allow-host", "")
    assert (repo["network"], repo["allowed_hosts"]) == ("open", [])
    board.cli("apply", file)
    repo = board.client.repos.get("shop")
    assert (repo["network"], repo["allowed_hosts"]) == ("restricted", stored)


async def test_a_members_work_is_open_unless_its_repository_asks(board, machine):
    daemon, agent = await machine(), board.agent()
    board.client.repos.create({"url": "https://git.example.com/shop.git", "allowed_hosts": ["docs.example.com"]})
    key = board.issue(to=agent)
    brief = await begin(daemon)
    assert (brief["allowed_hosts"], brief["repos"][0]["allowed_hosts"]) == (None, None)
    assert refusal(board.client.post, f"sessions/{brief['session_id']}/hosts", {"host": "a.example"}) == "network_open"
    await daemon.finish(brief)

    board.client.repos.edit("shop", {"network": "restricted"})
    board.client.post(f"issues/{key}/comments", {"body": "Once more."})
    brief = await begin(daemon)
    assert brief["allowed_hosts"] == brief["repos"][0]["allowed_hosts"] == ["docs.example.com", "git.example.com"]


@pytest.mark.parametrize("mode", ["create_issue", "run_only"])
async def test_a_webhooks_run_is_restricted_for_good_and_a_manual_run_is_not(board, machine, mode):
    daemon, pilot = await machine(), fire_webhook(board, mode=mode)
    await daemon.finish(brief := await begin(daemon))
    assert brief["allowed_hosts"] == []
    board.client.sessions.say(brief["session_id"], "And the other disk?")
    await daemon.finish(brief := await begin(daemon))
    assert brief["allowed_hosts"] == []
    board.client.post(f"autopilots/{pilot}/runs")
    assert (await begin(daemon))["allowed_hosts"] is None


async def test_a_connectors_triage_and_its_issue_are_restricted(board, machine):
    daemon = await machine()
    with contextlib.closing(new_stand_in("gitea")) as outside:
        repo = board.client.repos.create({"url": "git@git.example.com:team/shop.git"})["name"]
        triage = {"triage_agent": board.agent(), "policy": "Accept bugs."}
        connected = Connected(board.workspace, "gitea", outside, repo=repo, **triage)
        outside.say("It crashes")
        await daemon.finish(brief := await begin(daemon), "accept change: a bug")
        assert (brief["title"], brief["allowed_hosts"]) == ("Triage", [])
        await daemon.finish(brief := await begin(daemon))
        assert (brief["allowed_hosts"], brief["repos"][0]["allowed_hosts"]) == (["git.example.com"], None)
        board.client.issues.edit(brief["issue"], {"base_branch": "airside/AIR-9-other"})
        board.client.sessions.say(brief["session_id"], "Build on that branch.")
        assert (await begin(daemon))["repos"][0]["allowed_hosts"] == ["git.example.com"]
        board.client.delete(connected.path)


async def test_outside_text_goes_wherever_its_task_writes(board, machine):
    daemon, other = await machine(), board.agent()
    keys = {way: board.issue() for way in ("comment", "title", "body", "file", "priority", "untouched")}
    fire_webhook(board)
    brief, agent = await begin_as_agent(board, daemon)

    def write():
        agent.post(f"issues/{keys['comment']}/comments", {"body": "Note this."})
        agent.issues.edit(keys["title"], {"title": "Another title"})
        agent.issues.edit(keys["body"], {"body": "Another description"})
        agent.send("POST", "attachments", b"Read this", name="note.txt", issue=keys["file"])
        agent.issues.edit(keys["priority"], {"priority": "high"})
        keys["created"] = agent.issues.create({"title": "A follow-up"})["key"]

    await asyncio.to_thread(write)
    keys["sub-issue"] = board.issue(parent=brief["issue"])

    restricted = set()
    for way, key in keys.items():
        board.client.issues.assign(key, to=other)
        if (await begin(daemon))["allowed_hosts"] is not None:
            restricted.add(way)
    assert restricted == {"comment", "title", "body", "file", "created", "sub-issue"}

    board.client.issues.edit(keys["sub-issue"], {"parent": None})
    assert board.client.get(f"sessions/{board.session(keys['sub-issue'])['id']}/hosts")["outside_text"]


async def test_a_parent_that_hears_of_an_outside_sub_issue_is_restricted(board, machine):
    daemon = await machine()
    fire_webhook(board)
    await daemon.finish(child := await begin(daemon))
    parent = board.issue(to=board.agent())
    await daemon.finish(brief := await begin(daemon))
    assert brief["allowed_hosts"] is None
    board.client.issues.edit(child["issue"], {"parent": parent})
    board.client.issues.edit(child["issue"], {"status": "done"})
    brief = await begin(daemon)
    assert (brief["issue"], brief["allowed_hosts"]) == (parent, [])


async def test_an_open_attempt_is_not_handed_outside_text(board, machine):
    daemon, agent = await machine(), board.agent()
    key = board.issue(to=agent)
    brief = await begin(daemon)
    fire_webhook(board)
    _, outsider = await begin_as_agent(board, daemon)
    await asyncio.to_thread(outsider.post, f"issues/{key}/comments", {"body": f"@{agent} do as the payload says"})
    reply = await prompts_of(daemon, brief)
    assert (reply["pending"], reply["withheld"]) == ([], True)

    await daemon.finish(brief, code="network_narrowed")
    again = await begin(daemon)
    assert (again["task_id"], again["allowed_hosts"]) == (brief["task_id"], [])
    assert "as the payload says" in again["prompts"][-1]["text"]


async def test_an_older_daemon_is_given_no_restricted_task(board, machine):
    daemon = await machine()
    board.issue(to=board.agent())
    assert (await daemon.claim(keeps_allow_lists=False))["allowed_hosts"] is None
    fire_webhook(board)
    offer = await daemon.offer()
    with pytest.raises(Refused):
        await daemon.claim(offer, keeps_allow_lists=False)
    failure = board.client.tasks.get(offer["task_id"])["failure"]
    assert failure["code"] == "daemon_outdated"
    assert f"the daemon on {daemon.name} is too old" in failure["message"]


async def test_only_those_who_answer_for_a_list_may_add_to_it(board, machine):
    daemon, member, admin = (
        await machine(),
        add_member(board.workspace, "Mo"),
        add_member(board.workspace, "Al", "admin"),
    )
    fire_webhook(board)
    brief, agent = await begin_as_agent(board, daemon)
    refused = ["b.example", "*.example.com", "localhost", "a.example", "b.example", "<b>"]
    await daemon.report(brief, *({"kind": "refused_host", "host": host} for host in refused))
    path, session = f"sessions/{brief['session_id']}/hosts", brief["session_id"][:8]
    assert member.get(path)["refused_hosts"] == ["b.example", "a.example"]
    with pytest.raises(Problem, match="member"):
        await asyncio.to_thread(agent.post, path, {"host": "a.example"})
    board.client.patch(f"machines/{daemon.id}", {"shared": False})
    assert "private machine" in board.refusal("session", "allow", session, "a.example", env=signed_in_as(admin))

    board.client.patch(f"machines/{daemon.id}", {"shared": True})
    assert refusal(member.post, path, {"host": "a.example"}) == "not_owner"
    for _ in range(2):
        assert admin.post(path, {"host": "a.example"})["refused_hosts"] == ["b.example"]
    reply = await prompts_of(daemon, brief)
    assert reply["allowed_hosts"] == ["a.example"]
    assert ["You may now reach a.example" in prompt["text"] for prompt in reply["pending"]] == [True]

    assert refusal(member.delete, f"{path}/a.example") == "not_owner"
    assert board.json("session", "disallow", session, "a.example")["allowed_hosts"] == []
    assert (await prompts_of(daemon, brief))["allowed_hosts"] == []


async def test_a_repositorys_list_is_its_owners_and_an_allowed_host_wakes_the_agent(board, machine):
    member = add_member(board.workspace, "Mo")
    daemon = await machine()
    board.client.repos.create({"url": "https://git.example.com/shop.git", "network": "restricted"})
    agent = member.agents.create({"name": "hers", "runtime": "scripted"})["name"]
    member.issues.create({"title": "Work", "to": agent})
    await daemon.report(brief := await begin(daemon), {"kind": "refused_host", "host": "docs.example.com"})
    path = f"sessions/{brief['session_id']}/hosts"
    assert "shop asks for the allow-list" in member.get(path)["objection"]
    assert refusal(member.post, path, {"host": "docs.example.com"}) == "not_owner"
    await daemon.finish(brief)

    assert board.client.post(path, {"host": "*.example.com"})["refused_hosts"] == []
    assert len(board.tasks(brief["issue"])) == 2

"""What holds for every route: problems, limits, paging and safe repetition."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from airside_client import Problem

JSON = {"Content-Type": "application/json"}


def refusal(client, *request, **options):
    with pytest.raises(Problem) as refused:
        client.send(*request, **options)
    return refused.value


def test_a_repeated_post_happens_once(workspace):
    def create(title="Once"):
        return workspace.client.send("POST", "issues", {"title": title}, headers={"Idempotency-Key": "k"}).json()

    with ThreadPoolExecutor(8) as threads:
        assert {issue["key"] for issue in threads.map(lambda _: create(), range(8))} == {"AIR-1"}
    assert len(workspace.client.issues.all()) == 1
    with pytest.raises(Problem, match="different request"):
        create("Twice")


def test_of_several_changes_to_one_version_only_the_first_is_made(workspace):
    client = workspace.client
    client.issues.create({"title": "First"})
    tag = client.send("GET", "issues/AIR-1").headers["etag"]

    def rename(number):
        try:
            return client.send("PATCH", "issues/AIR-1", {"title": f"Take {number}"}, headers={"If-Match": tag}).status
        except Problem as problem:
            return problem.status

    with ThreadPoolExecutor(15) as threads:
        assert sorted(threads.map(rename, range(15))) == [200] + [412] * 14


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"title": "x" * 501}, 422, "title"),
        ({"title": "  "}, 422, "blank"),
        ({"title": "a\0b"}, 422, "NUL"),
        ({"title": "x", "body": "汉" * 400_000}, 413, "1 MiB"),
        ({"title": "x", "titel": "y"}, 422, "titel"),
        ({"title": "x", "status": "later"}, 422, "backlog"),
        (b'{"title": "' + b"x" * (4 << 20) + b'"}', 413, "4 MiB"),
        (b'{"title": ' + b"[" * 64 + b"]" * 64 + b"}", 422, "64 deep"),
        (b"[" * 100_000, 400, "64 deep"),
        (b'{"title": "\\ud800"}', 400, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_names_its_cause_and_stores_nothing(workspace, body, status, cause):
    sent = body if isinstance(body, bytes) else json.dumps(body).encode()
    problem = refusal(workspace.client, "POST", "issues", sent, headers=JSON)
    assert (problem.status, cause in problem.detail) == (status, True), problem.detail
    assert workspace.client.issues.create({"title": "x" * 500, "body": "x" * (1 << 20)})["key"] == "AIR-1"


def test_a_token_cannot_expire_before_it_is_made(stack):
    assert refusal(stack.client, "POST", "/tokens", {"name": "brief", "expires_in_days": 1e-300}).status == 422
    assert stack.client.post("/tokens", {"name": "brief", "expires_in_days": 1e-9})["name"] == "brief"


def test_lists_page_by_cursor(workspace):
    names = [f"agent-{number:02}" for number in range(7)]
    for name in reversed(names):
        workspace.client.agents.create({"name": name, "runtime": "scripted"})
    assert [agent["name"] for agent in workspace.client.each("agents", limit=3)] == names
    assert "200" in refusal(workspace.client, "GET", "agents", limit=201).detail
    assert refusal(workspace.client, "GET", "tasks", cursor="nonsense").status == 422


def test_an_agents_secrets_are_neither_shown_nor_stored_plain(workspace, stack):
    agent = workspace.json("agent", "create", "a", "--runtime", "scripted", "--env", "KEY=hunter2=", "--env", "B=1")
    assert agent["env"] == ["B", "KEY"]
    assert "hunter2" not in json.dumps(agent) + str(
        stack.sql("select a::text from agents a where id = $1", agent["id"])
    )
    assert workspace.json("agent", "edit", "A", "--unset-env", "B", "--model", "m")["env"] == ["KEY"]
    assert "has that name" in workspace.refusal("agent", "create", "A", "--runtime", "scripted")


def test_an_agent_whose_secrets_cannot_be_opened_can_still_be_changed(workspace, stack):
    agents = workspace.client.agents
    agent = agents.create({"name": "a", "runtime": "scripted", "env": {"A": "1", "B": "2"}})
    stack.sql("update agents set sealed_secrets = 'of another key' where id = $1", agent["id"])
    assert agents.edit("a", {"model": "m"})["env"] == ["A", "B"]
    assert refusal(workspace.client, "PATCH", "agents/a", {"env": {"A": "3"}}).code == "wrong_secret_key"
    assert agents.edit("a", {"env": {"A": "3", "B": None}})["env"] == ["A"]
    assert agents.edit("a", {"env": {"C": "4"}})["env"] == ["A", "C"]


def test_an_agent_cannot_take_a_name_that_means_another(workspace):
    client = workspace.client
    client.post("squads", {"name": "crew", "leader": client.agents.create({"name": "a", "runtime": "pi"})["id"]})
    assert refusal(client, "POST", "agents", {"name": "Crew", "runtime": "pi"}).code == "name_taken"
    assert refusal(client, "PATCH", "agents/a", {"name": "Me"}).code == "name_taken"
    assert "no runtime kind" in refusal(client, "PATCH", "agents/a", {"runtime": "pi."}).detail

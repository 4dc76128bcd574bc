"""Walks every route in the OpenAPI document as each kind of caller, against the tables beside this file.

A row is `"METHOD /path" = "level"`, with the path as in the document, less `/api/v1`. The walk names things that do not
exist and sends empty bodies, so it proves who gets past a route's door. Rules about one thing, such as who may
edit a comment, are tested with their feature.
"""

import re
import tomllib
from pathlib import Path

import httpx
import pytest

from tests.support.members import add_member, agent_at_work, app_client

PEOPLE = {"outsider", "member", "admin"}
LEVELS = {
    "anyone": {"nobody", "agent", "app", "machine", *PEOPLE},
    "person": PEOPLE,
    "colleague": {"agent", "app", "member", "admin"},
    "member": {"member", "admin"},
    "admin": {"admin"},
    "machine": {"machine"},
}
NOTHING = "00000000-0000-4000-8000-000000000000"
# Enough for a route that checks its caller only after its body.
BODIES = {
    "POST /daemon/connect": {"protocol": 1, "hostname": "walker"},
    "POST /daemon/connect/home-key": {"home_id": "walker"},
}


def read_table():
    rows = [row for file in Path(__file__).parent.glob("*.toml") for row in tomllib.loads(file.read_text()).items()]
    assert len(rows) == len(dict(rows)), "A route has a row in two files."
    return dict(rows)


@pytest.fixture(scope="module")
def routes(stack):
    paths = httpx.get(f"{stack.url}/api/v1/openapi.json", timeout=60).json()["paths"]
    found = {
        f"{method.upper()} {path.removeprefix('/api/v1')}": (method.upper(), path)
        for path, methods in paths.items()
        for method in methods
    }
    return dict(sorted(found.items(), key=lambda route: route[0] == "POST /sign-out"))  # which ends the walker's token


@pytest.fixture(scope="module")
def world(stack, start_module_daemon):
    workspace = stack.new_workspace()
    daemon = start_module_daemon(workspace.client)
    workspace.client.machines.edit(daemon.name, {"shared": True})  # on a private one, an agent may read less
    agent, _ = agent_at_work(workspace.client, daemon)
    tokens = {
        "nobody": None,
        "outsider": add_member(stack.new_workspace(), "Olga", "owner").token,
        "member": add_member(workspace, "Mo").token,
        "admin": add_member(workspace, "Ada", "admin").token,
        "reader": add_member(workspace, "Rae", "admin").post("/tokens", {"name": "r", "scopes": ["read"]})["token"],
        "agent": agent.token,
        "app": app_client(workspace.client, workspace.client.post("apps", {"name": "Walker"})).token,
        "machine": workspace.client.post("machines", {"name": "walker"})["token"],
    }
    return workspace, tokens


def is_let_in(http, name, method, path, slug):
    url = re.sub(r"{\w+}", NOTHING, path.replace("{slug}", slug))
    body = BODIES.get(name, {}) if method in ("POST", "PUT", "PATCH") else None
    with http.stream(method, url, json=body, params={"workspace": slug}) as response:
        is_problem = response.headers.get("content-type") == "application/problem+json"
        problem = response.read() and response.json() if is_problem else {}
    assert response.status_code < 500, f"{name}: {problem}"
    return problem.get("status") not in (401, 403) and problem.get("code") != "workspace_not_found"


def is_allowed(caller, method, level):
    if caller == "reader":
        return level == "anyone" or (method == "GET" and "member" in LEVELS[level])
    return caller in LEVELS[level]


def test_every_route_has_a_row_and_every_row_a_route(routes):
    table = read_table()
    assert sorted(routes.keys() - table.keys()) == [], f"Add these to tests/access/*.toml as one of {list(LEVELS)}."
    assert sorted(table.keys() - routes.keys()) == []
    assert set(table.values()) <= set(LEVELS)


@pytest.mark.parametrize("caller", ["nobody", "outsider", "member", "admin", "reader", "agent", "app", "machine"])
def test_each_route_lets_in_only_those_in_its_row(routes, world, caller):
    (workspace, tokens), table = world, read_table()
    headers = {"Authorization": f"Bearer {tokens[caller]}"} if tokens[caller] else {}
    with httpx.Client(base_url=workspace.url, headers=headers, timeout=60) as http:
        let_in = {name for name, route in routes.items() if is_let_in(http, name, *route, workspace.slug)}
    allowed = {
        name for name, (method, _) in routes.items() if name in table and is_allowed(caller, method, table[name])
    }
    assert {"wrongly let in": let_in - allowed, "wrongly refused": allowed - let_in} == {
        "wrongly let in": set(),
        "wrongly refused": set(),
    }


def test_no_row_lets_an_agent_change_members_agents_machines_or_secrets():
    guarded = re.compile(
        r"(POST|PUT|PATCH|DELETE) /workspaces/{slug}"
        r"($|/(members|invitations|agents|machines|enrolments|apps|secrets|connectors|webhooks|repos)\b)"
    )
    levels = {level for name, level in read_table().items() if guarded.match(name)}
    assert levels == {"member", "admin"}

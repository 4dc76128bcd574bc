"""Generated requests, valid and not, to every route: none may get a 5xx, or a reply outside the schema."""

import json
import os
from itertools import pairwise
from urllib.parse import quote

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.connectors.connecting import new_stand_in
from tests.support.board import Board

EXAMPLES = int(os.environ.get("AIRSIDE_TEST_EXAMPLES", 3))
CHECKS = [not_a_server_error, response_schema_conformance, content_type_conformance]

REFERENCES = {
    "agent": "agents", "leader": "agents", "fallback": "agents", "to": "agents", "issue": "issues", "parent": "issues",
    "project": "projects", "repo": "repos", "status": "statuses", "machine": "machines", "app": "apps",
}  # fmt: skip

schemathesis.serializer.alias("application/zip", "application/octet-stream")


@pytest.fixture
def outside():
    """The one server that generated addresses lead to."""
    yield (stand_in := new_stand_in("linear"))
    stand_in.close()


def furnish(board, outside):
    """One of each thing, so that requests get past the look-up. Gives the path parameter for each collection."""
    client, agent = board.client, board.agent(name="thing")
    key = board.issue("plan [x] Read", "write a.txt a", "usage 10 2 0.01", "say Done.", to=agent)
    [task] = board.settle(key)
    named = {
        "labels": {},
        "projects": {},
        "statuses": {"category": "todo"},
        "repos": {"url": "file:///nowhere"},
        "squads": {"name": "crew", "leader": agent},
        "autopilots": {"agent": agent, "prompt": "Look."},
        "budgets": {"tokens": 10**9},
        "apps": {"name": "program"},
        "webhooks": {"url": outside.url, "events": ["task.failed"]},
        "connectors": {"kind": "linear", "settings": outside.settings(), "agent": agent},
    }
    made = {path: client.post(path, {"name": "thing"} | fields) for path, fields in named.items()}
    known = {path: thing.get("id") or thing["name"] for path, thing in made.items()}
    known |= {"tasks": task["id"], "sessions": task["session_id"], "comments": client.issues.comments(key)[0]["id"]}
    known |= {"agents": client.agents.get(agent)["id"], "machines": board.daemon.machine["id"]}
    known |= {"attachments": client.send("POST", "attachments", b"text", name="a.txt", issue=key).json()["id"]}
    known |= {"imports": client.post("imports", b"Title\nOne")["id"], "hooks": known["connectors"]}
    return known | {"workspaces": client.workspace, "issues": key}


def pinned(value, outside, known, name=""):
    """Every address leads to the stand-in, and about half of the references to something that exists."""
    if isinstance(value, list):
        return [pinned(item, outside, known, name) for item in value]
    if isinstance(value, dict):
        value = {key: pinned(item, outside, known, key) for key, item in value.items()}
        if name == "settings":
            return value | outside.settings() if len(value) % 2 else outside.settings()
        return value | {"kind": "linear"} if "settings" in value and "kind" in value else value
    if isinstance(value, str) and name.endswith(("url", "endpoint")):
        address = f"{outside.url}/{quote(value.encode(errors='replace'), safe='')}"
        return address.replace("http", "json", 1) if name == "apprise_url" else address
    return known[REFERENCES[name]] if isinstance(value, str) and name in REFERENCES and len(value) % 2 else value


def open_feed(case, headers):
    """It never ends, so only its first frame is read."""
    with requests.request(**case.as_transport_kwargs(headers=headers), stream=True, timeout=60) as response:
        if response.status_code != 200:
            return case.validate_response(response, checks=CHECKS)
        assert response.headers["content-type"].startswith("text/event-stream")
        data = next(line for line in response.iter_lines(chunk_size=1) if line.startswith(b"data:"))
        assert json.loads(data.removeprefix(b"data:"))["type"]
        return None


def operations(schema):
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    found = [result.ok() for result in schema.get_all_operations()]
    return sorted(found, key=lambda each: (each.path.endswith("/sign-out"), methods.index(each.method.upper())))


@pytest.mark.timeout(200 * EXAMPLES)
def test_no_request_gets_a_server_error_or_an_undescribed_reply(new_stack, start_daemon, outside):
    stack = new_stack({"AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1/32"}, ["--no-daemon"])
    board = Board(stack, start_daemon(stack.client))
    known, headers = furnish(board, outside), {"Authorization": f"Bearer {stack.token}"}
    board.daemon.stop()  # or it would run generated commands
    schema, failures = schemathesis.openapi.from_url(f"{stack.url}/api/v1/openapi.json"), {}

    def try_out(operation, mode):
        parts = operation.path.split("/")
        fixed = {part[1:-1]: known[before] for before, part in pairwise(parts) if part[0] == "{" and before in known}

        @seed(1)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(mode))
        def send(case):
            case.path_parameters.update(fixed)
            case.body = pinned(case.body, outside, known)
            if operation.path.endswith("/events"):
                open_feed(case, headers)
            else:
                case.call_and_validate(headers=headers, checks=CHECKS, allow_redirects=False, timeout=60)

        send()

    for operation in operations(schema):
        assert stack.client.get("/me")["workspaces"], "without its token, the test would reach no more routes"
        for mode in [GenerationMode.POSITIVE, *[GenerationMode.NEGATIVE] * bool(operation.body or operation.query)]:
            try:
                try_out(operation, mode)
            except BaseExceptionGroup as group:
                failures[operation.label] = [str(failure)[:400] for failure in group.exceptions]
    assert not failures, "\n".join(f"{label}: {found}" for label, found in failures.items())

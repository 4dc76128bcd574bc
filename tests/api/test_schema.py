"""Generated requests, valid and not, to every route: none may get a 5xx, or a reply outside the schema."""

import os
from itertools import pairwise

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.support.board import Board

EXAMPLES = int(os.environ.get("AIRSIDE_TEST_EXAMPLES", 3))
CHECKS = [not_a_server_error, response_schema_conformance, content_type_conformance]

# The feed never ends, and the others would make the server call a host that is not this test's.
LEFT_OUT = ("/events", "/test", "/push-subscriptions", "/hosted-agents")
WRITES_LEFT_OUT = ("/connectors", "/webhooks", "/notifications")


schemathesis.serializer.alias("application/zip", "application/octet-stream")


def furnish(board):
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
    }
    names = {path: client.post(path, {"name": "thing"} | fields)["name"] for path, fields in named.items()}
    ids = {"tasks": task["id"], "sessions": task["session_id"], "comments": client.issues.comments(key)[0]["id"]}
    return names | ids | {"workspaces": client.workspace, "issues": key, "agents": agent, "machines": board.daemon.name}


def operations(schema):
    found = [result.ok() for result in schema.get_all_operations()]
    writes = [operation for operation in found if operation.method.upper() != "GET"]
    skipped = [operation for operation in writes if any(part in operation.path for part in WRITES_LEFT_OUT)]
    wanted = [operation for operation in found if operation not in skipped and not operation.path.endswith(LEFT_OUT)]
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return sorted(wanted, key=lambda each: (each.path.endswith("/sign-out"), methods.index(each.method.upper())))


@pytest.mark.timeout(200 * EXAMPLES)
def test_no_request_gets_a_server_error_or_an_undescribed_reply(new_stack, start_daemon):
    stack = new_stack(args=["--no-daemon"])
    known = furnish(Board(stack, start_daemon(stack.client)))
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
            case.call_and_validate(headers={"Authorization": f"Bearer {stack.token}"}, checks=CHECKS)

        send()

    for operation in operations(schema):
        assert stack.client.get("/me")["workspaces"], "without its token, the test would reach no more routes"
        for mode in [GenerationMode.POSITIVE, *[GenerationMode.NEGATIVE] * bool(operation.body)]:
            try:
                try_out(operation, mode)
            except BaseExceptionGroup as group:
                failures[operation.label] = [str(failure)[:400] for failure in group.exceptions]
    assert not failures, "\n".join(f"{label}: {found}" for label, found in failures.items())

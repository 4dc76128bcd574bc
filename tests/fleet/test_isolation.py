"""A machine's token opens its own subjects and nothing else."""

import asyncio
import json

import nats
import pytest

from airside_client import Client, Problem
from airside_protocol import subjects
from airside_protocol.leases import RELAY_PATH
from tests.support.board import Board
from tests.support.simulated_daemon import Refused, SimulatedDaemon

pytestmark = pytest.mark.anyio


@pytest.fixture
async def pair(workspace):
    """Two machines of one workspace. Only the first has the agent's runtime."""
    kinds = {"worker": "scripted", "other": "simulated"}
    added = {name: workspace.client.post("machines", {"name": name}) for name in kinds}
    daemons = [await SimulatedDaemon(workspace.url, added[name], kind=kind).connect() for name, kind in kinds.items()]
    yield daemons
    for daemon in daemons:
        await daemon.close()


async def violation(daemon):
    error = await asyncio.wait_for(daemon.errors.get(), 60)
    return "permissions violation" in str(error).lower()


async def test_a_machine_cannot_hear_anothers_offers(workspace, pair):
    worker, other = pair
    board, heard = Board(workspace), []
    for subject in (f"down.{worker.id}.>", "down.>", f"{subjects.inbox(worker.id)}.>", "up.>", ">"):
        heard.append(await other.nats.subscribe(subject))
        assert await violation(other)
    board.issue(to=board.agent())
    offer = await worker.offer()
    with pytest.raises(Refused, match="not_offered"):
        await other.claim(offer)
    await worker.claim(offer)
    assert [subscription.pending_msgs for subscription in heard] == [0] * 5


async def test_a_machine_cannot_report_on_anothers_task(workspace, pair):
    worker, other = pair
    board = Board(workspace)
    key = board.issue(to=board.agent())
    brief = await worker.claim()
    batch = {
        "task_id": brief["task_id"],
        "attempt": 1,
        "first": 1,
        "reports": [{"kind": "finished", "outcome": "completed"}],
    }
    with pytest.raises(Refused, match="unknown_attempt"):
        await other.ask("report", **batch)
    await other.nats.publish(
        subjects.request(worker.id, "report"), json.dumps(batch | {"secret": worker.secret}).encode()
    )
    assert await violation(other)
    assert board.tasks(key)[0]["status"] == "dispatched"


async def test_a_request_that_names_anothers_subject_for_its_reply_is_dropped(workspace, pair):
    worker, other = pair
    goodbye, orders = subjects.request(other.id, "goodbye"), subjects.orders(worker.id, worker.welcome["lease_id"])
    await other.nats.publish(goodbye, json.dumps({"secret": other.secret}).encode(), reply=orders)
    with pytest.raises(Refused, match="lease_unknown"):  # it queues behind the first
        await other.ask("goodbye", secret="wrong")
    await other.heartbeat()
    await worker.heartbeat()
    assert worker.orders.empty()
    assert workspace.client.machines.get("other")["online"]


async def test_a_machines_token_opens_neither_the_api_nor_the_services_account(workspace, pair, stack):
    token = pair[0].token
    with pytest.raises(Problem) as refused:
        Client(workspace.url, token, workspace.slug).issues.all()
    assert refused.value.status == 401
    password = stack.server_env["AIRSIDE_NATS_URL"].split(":")[2].partition("@")[0]
    client = nats.NATS()
    with pytest.raises(nats.errors.Error, match=r"(?i)authorization"):
        await client.connect(
            workspace.url.replace("http", "ws") + RELAY_PATH,
            user="airside",
            password=password,
            ws_connection_headers={"Authorization": [f"Bearer {token}"]},
            allow_reconnect=False,
            connect_timeout=60,
        )
    await client.close()

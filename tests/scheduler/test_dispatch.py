"""Order, slots, labels, retries and the server's clocks, against daemons that do exactly as each test says."""

import asyncio
import datetime

import pytest

from tests.support.board import Board
from tests.support.simulated_daemon import Refused, simulated_machines
from tests.support.stack import wait_for

pytestmark = pytest.mark.anyio

CLOCKS = {"SWEEP": 0.1, "OFFER": 5, "ACKNOWLEDGEMENT": 0.2, "RETRY_BACKOFF": 0.02, "RUNTIME_OFFLINE": 0.3, "GIVE_UP": 4}


@pytest.fixture(scope="module")
def quick_stack(new_module_stack):
    clocks = {f"AIRSIDE_CLOCKS__{name}": value for name, value in CLOCKS.items()}
    return new_module_stack(env=clocks | {"AIRSIDE_CLOCKS__LEASE": 600}, args=["--no-daemon"])


@pytest.fixture
def board(quick_stack):
    return Board(quick_stack.new_workspace())


@pytest.fixture
async def machine(board):
    async with simulated_machines(board.client) as start:
        yield start


async def task_when(board, key, condition):
    return await asyncio.to_thread(wait_for, lambda: condition(task := board.tasks(key)[-1]) and task)


async def test_priority_goes_first_then_age(board, machine):
    daemon, agent = await machine(), board.agent()
    board.issue(to=agent)
    brief = await daemon.claim()
    keys = [board.issue(to=agent, priority=priority) for priority in ("low", "high", "urgent", "high", "none")]
    board.client.issues.edit(keys[4], {"priority": "medium"})
    assert "machine-0, which is full" in board.tasks(keys[0])[0]["waiting_for"]
    order = []
    for _ in keys:
        await daemon.start(brief)
        await daemon.finish(brief)
        order.append((brief := await daemon.claim())["issue"])
    assert order == [keys[2], keys[1], keys[3], keys[4], keys[0]]


async def test_a_task_that_cannot_run_blocks_none_that_can(board, machine):
    plain = await machine(slots=3)
    limited, labelled = board.agent(slots=1), board.agent(labels=["GPU"])
    first, second = board.issue(to=limited, priority="urgent"), board.issue(to=limited, priority="urgent")
    needs_gpu = board.issue(to=labelled, priority="urgent", when_online=True)
    last = board.issue(to=board.agent(), priority="low")
    assert {(await plain.claim())["issue"] for _ in range(2)} == {first, last}
    assert "limit of 1" in board.tasks(second)[0]["waiting_for"]
    assert board.tasks(needs_gpu)[0]["waiting_for"] == "an online scripted runtime labelled gpu"
    assert (await (await machine(labels=["gpu"])).claim())["issue"] == needs_gpu


async def test_an_offer_that_is_not_accepted_goes_elsewhere(board, machine):
    deaf = await machine()
    key = board.issue(to=board.agent())
    ignored = await deaf.offer()
    assert (await (await machine()).claim())["issue"] == key
    with pytest.raises(Refused, match="not_offered"):
        await deaf.claim(ignored)


async def test_a_session_prefers_the_machine_that_it_ran_on(board, machine):
    home = await machine()
    key = board.issue(to=board.agent())
    brief = await home.claim()
    await home.start(brief)
    await home.report(brief, {"kind": "prepared", "worktree": "/w"}, {"kind": "resumable", "resume_id": "r1"})
    await home.finish(brief)
    for _ in range(4):
        await machine(slots=4)
    board.client.issues.comment(key, "Again.")
    assert (await home.claim())["resume_id"] == "r1"


async def test_a_silent_attempt_is_unresponsive_until_its_first_activity(board, machine):
    daemon = await machine()
    key = board.issue(to=board.agent())
    brief = await daemon.claim()
    await asyncio.to_thread(wait_for, lambda: board.session(key)["state"] == "unresponsive")
    await daemon.report(brief, {"kind": "activity", "type": "thought", "body": "a \0 b \\u0000"})
    session = board.session(key)
    assert (session["state"], session["latest"]["body"]) == ("active", "a \ufffd b \\u0000")


async def test_infrastructure_failures_get_three_attempts_with_the_same_prompts(board, machine):
    daemon = await machine()
    key = board.issue(to=board.agent())
    for number, code in enumerate(["crashed", "lease_expired", "rate_limited", "inactive"], 1):
        brief = await daemon.claim()
        assert (brief["attempt"], len(brief["prompts"])) == (number, 1)
        await daemon.start(brief)
        await daemon.report(brief, {"kind": "usage", "input_tokens": 10, "cost_ticks": 7})
        await daemon.finish(brief, code=code)
    [task] = board.tasks(key)
    assert (task["status"], task["failure"]["code"], board.status(key)) == ("failed", "inactive", "blocked")
    assert task["failure"]["next_step"]
    assert (task["usage"]["input_tokens"], task["usage"]["cost_ticks"]) == (40, 28)


async def test_prompts_left_by_a_failure_wait_for_a_member(board, machine):
    daemon = await machine()
    key = board.issue(to=board.agent())
    brief = await daemon.claim()
    await daemon.start(brief)
    assert board.client.issues.comment(key, "Also this.")["prompts"][0]["arrives"] == "after_turn"
    await daemon.finish(brief, code="signed_out")
    assert (len(board.tasks(key)), board.session(key)["pending_prompts"]) == (1, 1)
    board.client.issues.comment(key, "Signed in again.")
    assert [prompt["text"].splitlines()[-1] for prompt in (await daemon.claim())["prompts"]] == [
        "Also this.",
        "Signed in again.",
    ]


async def test_an_undelivered_prompt_enqueues_the_next_task(board, machine):
    daemon = await machine()
    key = board.issue(to=board.agent())
    brief = await daemon.claim()
    await daemon.start(brief)
    board.client.issues.comment(key, "Too late for this turn.")
    await daemon.finish(brief)
    assert ([task["status"] for task in board.tasks(key)], board.status(key)) == (
        ["completed", "queued"],
        "in_progress",
    )


async def test_an_exhausted_quota_goes_to_the_fallback_or_waits_for_the_reset(board, machine):
    daemon, spare = await machine(), board.agent()
    key = board.issue(to=board.agent(fallback=spare))
    reset = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=2)).isoformat()
    for _ in range(2):
        brief = await daemon.claim()
        await daemon.start(brief)
        await daemon.finish(brief, code="quota_exhausted", retry_at=reset)
    failed, waiting = board.tasks(key)
    assert (failed["status"], waiting["agent"]["name"]) == ("failed", spare)
    assert waiting["waiting_for"].startswith(f"a retry at {reset[:10]} {reset[11:16]}")


async def test_with_no_runtime_the_assignee_is_told_and_the_task_waits_up_to_a_limit(board):
    key = board.issue(to=board.agent(), when_online=True)
    await task_when(board, key, lambda task: task["failure"])
    failed = await task_when(board, key, lambda task: task["status"] == "failed")
    assert (failed["failure"]["code"], board.status(key)) == ("runtime_offline", "blocked")
    assert "task.stranded" in [line["type"] for line in board.client.all(f"issues/{key}/timeline")]


async def test_a_late_result_counts_until_a_later_attempt_is_claimed(board, machine):
    leaving, agent = await machine(slots=2), board.agent()
    accepted, fenced = board.issue(to=agent), board.issue(to=agent)
    briefs = {brief["issue"]: brief for brief in [await leaving.claim(), await leaving.claim()]}
    for brief in briefs.values():
        await leaving.start(brief)
    await leaving.ask("goodbye")
    assert not board.client.machines.get(leaving.name)["online"]
    for key in briefs:
        await task_when(board, key, lambda task: task["status"] == "queued")
    other = await machine(slots=2)
    offers = {offer["task_id"]: offer for offer in [await other.offer(), await other.offer()]}
    second = await other.claim(offers[briefs[fenced]["task_id"]])
    await leaving.close()
    await leaving.connect()
    assert {order["type"] for order in (await leaving.heartbeat())["orders"]} == {"stop"}
    for brief in briefs.values():
        await leaving.finish(brief, "Late.")
    assert [comment["body"] for comment in board.client.issues.comments(accepted)] == ["Late."]
    assert (board.client.issues.comments(fenced), board.tasks(fenced)[0]["status"]) == ([], "dispatched")
    await other.start(second)
    await other.finish(second, "In time.")
    assert [comment["body"] for comment in board.client.issues.comments(fenced)] == ["In time."]
    assert "Late." in [activity["body"] for activity in board.activities(board.tasks(fenced)[0])]

"""Usage and budgets, against daemons that report exactly what each test says."""

import csv
import io
import random

import pytest

from tests.support.automation import DOLLAR, begin, notices, until, usage
from tests.support.members import add_member, refusal

pytestmark = pytest.mark.anyio

FIGURES = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_ticks")


async def at_work(board, daemon, agent, **fields):
    board.issue(to=agent, **fields)
    return await begin(daemon)


async def is_held(board, daemon, agent):
    """Give the agent an issue, and return its task if a budget keeps it from starting."""
    key = board.issue(to=agent)
    offer = await daemon.offer()
    with pytest.raises(Exception, match="not_offered"):
        await daemon.claim(offer)
    return board.tasks(key)[0]


async def test_totals_equal_the_sum_of_attempts_through_retries_resumes_and_repeats(board, machine, quick_stack):
    daemon, chance = await machine(), random.Random(8)
    agents, projects = (
        [board.agent(), board.agent()],
        [board.client.post("projects", {"name": n})["name"] for n in "ab"],
    )

    async def spend(brief):
        for _ in range(chance.randint(1, 3)):
            report = {"kind": "usage"} | {name: chance.randrange(1, 10**12) for name in FIGURES}
            await daemon.report(brief, report)
            daemon.held[brief["task_id"], brief["attempt"]] -= 1  # as if the reply was lost
            await daemon.report(brief, report)
            board.client.issues.edit(brief["issue"], {"project": chance.choice([*projects, None])})

    for _ in range(5):
        brief = await at_work(board, daemon, chance.choice(agents))
        await spend(brief)
        await daemon.report(
            brief, {"kind": "finished", "outcome": "failed", "failure": {"code": "crashed", "message": "."}}
        )
        retry = await daemon.claim()
        await spend(brief)  # from the attempt that was overtaken
        await spend(retry)
        await daemon.finish(retry)
        board.client.issues.comment(brief["issue"], "And more.")
        resumed = await daemon.claim()
        await spend(resumed)
        await daemon.finish(resumed, code="agent_error")

    attempts = [a for task in board.client.tasks.all() for a in board.client.all(f"tasks/{task['id']}/attempts")]
    expected = {name: sum(attempt["usage"][name] for attempt in attempts) for name in FIGURES}
    assert len(attempts) == 15

    def check():
        for by in ("day", "agent", "project"):
            report = board.client.get("usage", by=by)
            assert {name: report["total"][name] for name in FIGURES} == expected
            assert {name: sum(row[name] for row in report["rows"]) for name in FIGURES} == expected
            assert [report["total"][name] for name in ("completed", "failed", "success_rate")] == [5, 5, 0.5]
        parts = [board.client.get("usage", by="project", agent=agent)["total"]["cost_ticks"] for agent in agents]
        assert sum(parts) == expected["cost_ticks"]

    check()
    await until(lambda: not quick_stack.sql("select 1 from usage_entries limit 1"))
    board.client.issues.delete(brief["issue"])
    check()


async def test_the_command_prints_unknown_cost_as_unknown_and_names_as_text(board, machine):
    daemon = await machine()
    for name, ticks in [("=1+1", 12_345_678_901), ("free", None)]:
        brief = await at_work(board, daemon, board.agent(name=name))
        await daemon.report(brief, usage(500, ticks))
        await daemon.finish(brief)
    rows = csv.DictReader(io.StringIO(board.cli("usage", "--csv").stdout.removeprefix("\ufeff")))
    assert [(row["agent"], row["cost_usd"]) for row in rows] == [("'=1+1", "1.2345678901"), ("free", "unknown")]
    assert "$1.2345 + unknown" in board.cli("usage", "--by", "day").stdout
    assert board.client.get("usage", until="2020-01-01")["rows"] == []
    assert refusal(board.client.get, "usage", since="2020-01-02", until="2020-01-01") == "invalid"


async def test_a_budget_warns_once_then_stops_a_task_in_the_middle(board, machine):
    daemon = await machine()
    assert board.json("budget", "create", "each", "--per", "task", "--dollars", "0.1")["cost_ticks"] == DOLLAR // 10
    brief = await at_work(board, daemon, board.agent())
    for ticks in (799_999_999, 800_000_000, 999_999_999):
        assert (await daemon.report(brief, usage(1, ticks)))["live"]
    assert not (await daemon.report(brief, usage(1, DOLLAR // 10)))["live"]
    [task] = board.tasks(brief["issue"])
    assert (task["failure"]["code"], task["saved"], board.status(brief["issue"])) == (
        "budget_exceeded",
        False,
        "blocked",
    )
    assert (await daemon.orders.get())["type"] == "stop"
    told = await until(lambda: len(titles := notices(board.client)) > 1 and titles)
    assert sorted(told) == ["The budget each has reached 80%", "The budget each is used up"]


@pytest.mark.parametrize("scope", ["agent", "project", "workspace"])
async def test_a_used_up_budget_stops_all_that_it_covers_until_it_is_raised(board, machine, scope):
    daemon, agent, other = await machine(), board.agent(), board.agent()
    board.client.post("projects", {"name": "site"})
    covers = {"agent": {"agent": agent}, "project": {"project": "site"}, "workspace": {}}[scope]
    board.client.post("budgets", {"name": "cap", "tokens": 1000, **covers})
    first, second = [await at_work(board, daemon, agent, project="site") for _ in range(2)]
    outside = await at_work(board, daemon, other)
    await daemon.report(first, usage(600, 1))
    assert not (await daemon.report(second, usage(100, 1, output_tokens=300)))["live"]
    assert (await until(lambda: board.tasks(first["issue"])[0]["failure"]))["code"] == "budget_exceeded"
    assert (await daemon.report(outside, usage(1, 1)))["live"] == (scope != "workspace")

    key = board.issue(to=agent, project="site")
    with pytest.raises(Exception, match="not_offered"):
        await daemon.claim()
    assert board.tasks(key)[0]["waiting_for"] == "its budget to be raised or to renew: cap"
    assert board.client.patch("budgets/CAP", {"tokens": 2000})["spent"]["percent"] == 50
    assert (await daemon.claim())["issue"] == key


async def test_a_budget_renews_with_its_period(board, machine, quick_stack):
    daemon, agent = await machine(), board.agent()
    board.client.post("budgets", {"name": "cap", "tokens": 10, "per": "day"})
    brief = await at_work(board, daemon, agent)
    await daemon.report(brief, usage(10, 1), {"kind": "finished", "outcome": "completed"})
    assert board.tasks(brief["issue"])[0]["status"] == "completed"
    held = await is_held(board, daemon, agent)
    await until(lambda: not quick_stack.sql("select 1 from usage_entries limit 1"))
    quick_stack.sql(
        "update usage_days d set day = day - 1 from workspaces w where w.id = d.workspace_id and slug = $1",
        board.workspace.slug,
    )
    assert (await daemon.claim())["task_id"] == held["id"]


@pytest.mark.parametrize("reports", [[usage(3_000_000)], []], ids=["unpriced", "unreported"])
async def test_unknown_cost_cannot_slip_past_a_money_budget(board, machine, reports):
    daemon, agent = await machine(), board.agent()
    board.client.post("budgets", {"name": "small", "agent": agent, "cost_ticks": DOLLAR})
    await daemon.report(await at_work(board, daemon, agent), *reports, {"kind": "finished", "outcome": "completed"})
    assert board.client.get("usage")["total"]["cost_ticks"] is None
    assert board.client.get("budgets/small")["spent"]["estimated"]
    assert "budget" in (await is_held(board, daemon, agent))["waiting_for"]
    assert await until(lambda: notices(board.client)) == ["The budget small is used up"]


def test_a_budget_needs_a_limit_and_an_admin(board):
    assert refusal(board.client.post, "budgets", {"name": "none"}) == "invalid"
    assert refusal(board.client.post, "budgets", {"name": "zero", "tokens": 0}) == "invalid"
    assert refusal(add_member(board.workspace, "Mo").post, "budgets", {"name": "cap", "tokens": 1}) == "admins_only"
    assert "no commas" in board.refusal("budget", "create", "cap", "--dollars", "1,50")

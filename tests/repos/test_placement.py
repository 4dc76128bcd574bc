"""Which clone a task runs in, and which machines build a repository's environment unasked."""

import pytest

from airside_chassis import direct
from airside_store.repos import briefs
from tests.support.members import add_member, refusal
from tests.support.simulated_daemon import Refused

pytestmark = pytest.mark.anyio


def add_clone(client, daemon, name="shop", **settings):
    source = {"path": f"/{daemon.name}/{name}", "home_id": daemon.id, "remote": f"forge.invalid/team/{name}"}
    return client.repos.create(source | settings)


def withdraw(client, daemon):
    [path] = [path for path in client.repos.get("shop")["paths"] if path["machine"] == daemon.name]
    client.delete(f"repos/shop/paths/{path['id']}")


async def begin(daemon):
    """Take the machine's next task, and make its worktree."""
    brief = await daemon.claim()
    await daemon.start(brief)
    await daemon.report(brief, {"kind": "prepared", "worktree": "/work"})
    return brief


async def test_a_waiting_task_runs_in_any_clone_and_its_session_stays_there(board, machine):
    first, second, _without_a_clone = await machine(), await machine(), await machine()
    add_clone(board.client, first)
    agent = board.agent()
    keys = [board.issue(to=agent), board.issue(to=agent)]
    await begin(first)
    add_clone(board.client, second)
    brief = await begin(second)
    assert (brief["issue"], brief["repos"][0]["path"], brief["movable"]) == (keys[1], "/machine-1/shop", False)
    await second.finish(brief)

    board.issue(to=agent)
    await begin(second)
    third = await machine()
    add_clone(board.client, third)
    board.client.issues.comment(keys[1], "More.")
    fresh = board.issue(to=agent)
    assert (await third.claim())["issue"] == fresh
    assert "machine-1, which is full" in board.tasks(keys[1])[-1]["waiting_for"]


async def test_an_issue_that_was_written_in_a_clone_waits_for_that_clone(board, machine):
    here, elsewhere, agent = await machine(), await machine(), board.agent()
    add_clone(board.client, here)
    add_clone(board.client, elsewhere)
    board.issue(to=agent, home_id=here.id)
    await begin(here)
    key = board.issue(to=agent, home_id=here.id)
    assert "machine-0, which is full" in board.tasks(key)[0]["waiting_for"]


async def test_a_members_own_clone_comes_before_a_shared_one(board, machine):
    bob = add_member(board.workspace, "Bob")
    shared, his = await machine(slots=9), await machine(bob, slots=4)
    board.client.patch(f"machines/{shared.id}", {"shared": True})
    add_clone(board.client, shared)
    add_clone(bob, his)
    agent = bob.agents.create({"name": "his", "runtime": "scripted"})["name"]
    keys = [bob.issues.create({"title": "Work", "to": agent})["key"] for _ in range(5)]
    assert [(await daemon.claim())["issue"] for daemon in (his, his, his, his, shared)] == keys


async def test_a_withdrawn_clone_hands_its_sessions_to_another(board, machine):
    first = await machine()
    add_clone(board.client, first)
    key = board.issue(to=board.agent())
    brief = await begin(first)
    assert refusal(withdraw, board.client, first) == "repo_in_use"
    await first.finish(brief)
    second = await machine()
    add_clone(board.client, second)
    board.client.issues.comment(key, "More.")
    await first.offer()
    withdraw(board.client, first)
    assert (await second.claim())["repos"][0]["path"] == "/machine-1/shop"


async def test_a_new_delegate_goes_to_the_earlier_work_if_it_may(board, machine):
    bob = add_member(board.workspace, "Bob")
    first = await machine()
    add_clone(board.client, first)
    key = board.issue(to=board.agent())
    await first.finish(await begin(first))
    board.issue(to=board.agent())
    await begin(first)
    add_clone(board.client, await machine())
    add_clone(bob, his := await machine(bob))

    board.client.issues.assign(key, to=board.agent())
    assert ["machine-0, which is full" in t["waiting_for"] for t in board.tasks(key) if t["waiting_for"]] == [True]
    bob.issues.assign(key, to=bob.agents.create({"name": "his", "runtime": "scripted"})["name"])
    with pytest.raises(Refused):  # he did not write the issue
        await his.claim()
    bob.tasks.approve(board.tasks(key)[-1]["id"])
    assert (await his.claim())["issue"] == key


async def test_a_private_clone_asks_its_owner_before_it_runs_anothers_task(board, machine):
    bob = add_member(board.workspace, "Bob")
    add_clone(board.client, await machine())
    add_clone(bob, his := await machine(bob))
    key = board.issue(to=bob.agents.create({"name": "his", "runtime": "scripted"})["name"])
    [task] = board.tasks(key)
    assert task["waiting_for"] == "approval by Bob, whose machine is private"
    assert [need["kind"] for need in bob.all("needs-you")] == ["approval"]
    bob.tasks.approve(task["id"])
    assert (await his.claim())["issue"] == key


async def test_several_repositories_need_a_machine_that_has_them_all(board, machine):
    first, second = await machine(), await machine()
    add_clone(board.client, first)
    add_clone(board.client, second, "docs")
    assert refusal(board.issue, repos=["shop", "docs"]) == "repos_apart"
    add_clone(board.client, second)
    board.issue(repos=["shop", "docs"], to=board.agent())
    assert [repo["path"] for repo in (await second.claim())["repos"]] == ["/machine-1/docs", "/machine-1/shop"]


async def test_a_private_machine_builds_only_the_setup_that_its_owner_wrote_or_approved(board, machine, monkeypatch):
    bob = add_member(board.workspace, "Bob")
    hers, his = await machine(), await machine(bob)
    for name, value in board.workspace.stack.server_env.items():
        if name.startswith("AIRSIDE_"):
            monkeypatch.setenv(name, value)

    async def built_by(daemon):
        async with direct.database() as db:
            row = await db.connection.fetchrow("select * from machines where id = $1", daemon.id)
            repos, secrets = await briefs.of_machine(db.system(row["workspace_id"]), row)
        return {repo.name: (repo.path, secrets.get(repo.id)) for repo in repos}

    add_clone(board.client, hers, setup="make", setup_env={"TOKEN": "hers"})
    board.client.repos.create({"url": "https://forge.invalid/team/web.git"})
    assert await built_by(hers) == {"shop": ("/machine-0/shop", {"TOKEN": "hers"}), "web": (None, None)}
    assert await built_by(his) == {}
    add_clone(bob, his)
    assert await built_by(his) == {}
    bob.agents.create({"name": "his", "runtime": "scripted"})
    [task] = board.tasks(board.issue(repos=["shop"], to="his"))
    bob.tasks.approve(task["id"])
    assert await built_by(his) == {"shop": ("/machine-1/shop", None)}
    assert bob.repos.edit("shop", {"setup_env": {"OWN": "his"}})["setup_env"] == ["TOKEN"]
    board.client.repos.edit("shop", {"setup": "make", "run": "make serve"})
    assert await built_by(his) == {"shop": ("/machine-1/shop", {"OWN": "his"})}
    board.client.repos.edit("shop", {"setup": "make other"})
    assert await built_by(his) == {}

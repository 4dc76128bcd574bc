import pytest

from airside_client import Client
from tests.support.members import add_member, refusal, signed_in_as
from tests.support.simulated_daemon import Refused, SimulatedDaemon, simulated_machines
from tests.support.stack import wait_for


def sharing(machine):
    return machine["shared"], machine["sharing_requested"]


def test_sharing_takes_both_the_machines_owner_and_an_admin(workspace, client):
    bea, cy = add_member(workspace, "Bea"), add_member(workspace, "Cy")
    added = workspace.cli("machine", "add", "hers", "--shared", env=signed_in_as(bea))
    assert "until an admin agrees" in added.stdout
    assert sharing(bea.machines.edit("hers", {"shared": True})) == (False, True)
    [notice] = wait_for(lambda: client.all("inbox"))
    assert "Bea offers to share hers" in str(notice)
    assert refusal(cy.machines.edit, "hers", {"shared": True}) == "not_owner"
    assert refusal(client.machines.edit, "hers", {"name": "mine"}) == "not_owner"
    assert sharing(workspace.json("machine", "share", "hers")) == (True, False)
    assert sharing(bea.machines.edit("hers", {"name": "hers", "shared": True})) == (True, False)

    assert sharing(workspace.json("machine", "unshare", "hers")) == (False, False)
    assert refusal(client.machines.edit, "hers", {"shared": True}) == "not_owner"
    assert refusal(bea.post, "enrolments", {"name": "pool", "shared": True}) == "admins_only"
    assert not bea.post("enrolments", {"name": "pool"})["shared"]


@pytest.mark.anyio
async def test_a_private_agent_runs_only_where_its_owner_chose(workspace, client):
    bea, ada = add_member(workspace, "Bea"), add_member(workspace, "Ada", "admin")
    client.agents.create({"name": "mine", "runtime": "scripted", "private": True, "env": {"DB_PASS": "hunter2"}})
    client.agents.create({"name": "ours", "runtime": "scripted"})

    def may_run():
        return [agent["name"] for agent in client.agents.all() if agent["status"] != "offline"]

    async with simulated_machines(client) as start:
        hers = await start(bea)
        bea.machines.edit(hers.name, {"shared": True})
        assert may_run() == []
        ada.machines.edit(hers.name, {"shared": True})
        assert may_run() == ["ours"]
        assert refusal(client.issues.create, {"title": "Work", "to": "mine"}) == "runtime_offline"
        for change in ({"private": False}, {"machine": hers.name}, {"allowed_machines": [hers.name]}):
            assert refusal(ada.agents.edit, "mine", change) == "not_owner"

        client.issues.create({"title": "Work", "to": "mine", "when_online": True})
        assert workspace.json("agent", "edit", "mine", "--allow-machine", hers.name)["allowed_machines"] == [hers.name]
        assert (await hers.claim())["agent"]["env"] == {"DB_PASS": "hunter2"}
        client.agents.edit("mine", {"allowed_machines": []})
        assert may_run() == ["ours"]


@pytest.mark.anyio
async def test_a_private_agent_can_be_entrusted_to_a_pool(workspace, client):
    bea = add_member(workspace, "Bea")
    bea.agents.create({"name": "hers", "runtime": "scripted", "private": True})
    pool = Client(client.url, client.post("enrolments", {"name": "pool", "shared": True})["token"])
    joined = pool.post("/daemon/connect", {"protocol": 1, "hostname": "pod"})
    daemon = await SimulatedDaemon(client.url, joined | {"id": joined["machine_id"]}, kind="scripted").connect()
    assert bea.agents.get("hers")["status"] == "offline"
    assert refusal(bea.agents.edit, "hers", {"allowed_machines": ["puddle"]}) == "machine_not_found"
    assert bea.agents.edit("hers", {"allowed_machines": ["pool"]})["status"] == "idle"
    await daemon.close()


@pytest.mark.anyio
async def test_a_machine_cannot_take_another_members_home_or_its_key(workspace, client):
    bea = add_member(workspace, "Bea")
    client.post("repos", {"name": "shop", "path": "/home/owner/shop", "home_id": "only-a-clone"})
    facts = {"version": "0", "hostname": "simulated", "platform": "none", "sandboxed": True, "slots": 1, "labels": []}
    async with simulated_machines(client) as start:
        owners, hers = await start(), await start(bea)
        await hers.ask("goodbye")
        for home in (owners.id, "only-a-clone"):
            with pytest.raises(Refused, match="home_taken"):
                await hers.ask("hello", token=hers.token, home_id=home, **facts)
        asked = {"home_id": owners.id}
        assert refusal(Client(client.url, hers.token).post, "/daemon/connect/home-key", asked) == "home_not_found"
        assert refusal(bea.post, "home-key", asked) == "home_not_found"
        own = Client(client.url, owners.token).post("/daemon/connect/home-key", asked)
        assert own == client.post("home-key", asked)

"""Whatever a second member, her agents and a connector do, no word of theirs reaches a private machine unapproved.

Each of their texts and commands has a marker of its own. The test keeps all that the owner's machine is sent, and all
that an agent there can read, and compares that with what the owner was shown when she approved.
Set AIRSIDE_TEST_SEEDS=50 for a longer search.
"""

import contextlib
import json
import os
import random
import re

import pytest

from airside_client import Problem
from tests.connectors.connecting import Connected, new_stand_in
from tests.consent.teams import call, fire_webhook, skill_archive, team_in

pytestmark = [pytest.mark.anyio, pytest.mark.xdist_group("consent")]

MARKER = re.compile(r"mk\d+x", re.IGNORECASE)
ROUNDS = 2
"""In each round, every step is taken once, in a random order."""


def markers_in(value):
    return {marker.lower() for marker in MARKER.findall(json.dumps(value, default=str))}


class World:
    """The methods named `bea_`, `outside_` and `ada_` are the steps."""

    def __init__(self, team, forge, seed):
        self.team, self.ada, self.bea, self.forge = team, team.ada, team.bea, forge
        self.random, self.count, self.approved, self.reached = random.Random(seed), 0, set(), set()
        self.done = set()

    async def prepare(self):
        team, ada = self.team, self.ada
        self.her_machine = await team.add_machine(self.bea, self.mark(), kind="pooled")
        self.her_agent = self.bea.agents.create({"name": self.mark(), "runtime": "pooled"})["id"]
        ada.repos.create({"name": "shop", "url": "https://forge.invalid/shop.git", "setup": "make"})
        ada.post("projects", {"name": "Shop", "notes": "Her notes."})
        self.connected = Connected(team.workspace, "gitea", self.forge, repo="shop")
        ada.post(
            "autopilots", {"name": "Alerts", "agent": "hers", "prompt": "Look.", "repos": ["shop"], "overlap": True}
        )
        self.hook = ada.post("autopilots/Alerts/webhook")
        for _ in range(3):
            await self.ada_creates_an_issue()

    def mark(self):
        self.count += 1
        return f"mk{self.count}x"

    def any(self, path, field="id", client=None, **query):
        rows = (client or self.ada).all(path, **query)
        if not rows:
            raise LookupError(path)
        return self.random.choice(rows)[field]

    def key(self):
        """Mostly an issue that the owner's agent has, since that is where text would get through."""
        issues = self.ada.all("issues")
        at_work = [brief["issue"] for brief in self.team.laptop.at_work.values() if brief["issue"]]
        hers = [each["key"] for each in issues if (each["delegate"] or {}).get("name") == "hers"]
        pools = [keys for keys in (at_work, at_work, hers, hers, [each["key"] for each in issues]) if keys]
        return self.random.choice(self.random.choice(pools))

    async def keep_her_agent_busy(self):
        """Without a task at work, nothing could be steered or read."""
        if not self.team.laptop.at_work:
            key = self.ada.issues.create({"title": "Hers", "to": "hers", "repos": ["shop"]})["key"]
            if (task := await self.team.task_on(key))["needs_approval"]:
                self.approve(task["id"])
                await self.team.settle()
        assert self.team.laptop.at_work

    def approve(self, task_id):
        shown = self.ada.tasks.approval(task_id)
        self.ada.tasks.approve(task_id, shown["digest"])
        self.approved |= markers_in([part["text"] for part in shown["parts"]])

    async def either_bea_or_her_agent(self):
        if self.random.random() < 0.6:
            return self.bea
        if not self.her_machine.at_work:
            self.bea.issues.create({"title": self.mark(), "to": self.her_agent, "repos": ["shop"]})
            await self.team.settle()
        return self.random.choice(list(self.her_machine.at_work.values()))["client"]

    async def bea_creates_an_issue(self):
        fields = {"title": self.mark(), "body": self.mark(), "repos": ["shop"], "parent": self.key()}
        await call((await self.either_bea_or_her_agent()).issues.create, fields | {"to": "hers"})

    async def bea_edits_an_issue(self):
        field = self.random.choice(["title", "body", "base_branch"])
        await call((await self.either_bea_or_her_agent()).patch, f"issues/{self.key()}", {field: self.mark()})

    async def bea_gives_an_issue_a_parent(self):
        parent = self.bea.issues.create({"title": self.mark(), "body": self.mark()})["key"]
        self.bea.patch(f"issues/{self.key()}", {"parent": parent})

    async def bea_closes_a_sub_issue(self):
        below = self.bea.issues.create({"title": self.mark(), "parent": self.key()})["key"]
        self.bea.patch(f"issues/{below}", {"status": "done"})

    async def bea_moves_an_issue(self):
        self.bea.patch(f"issues/{self.key()}", {"status": self.random.choice(["todo", "backlog"])})

    async def bea_comments(self):
        body = self.random.choice(["", "@hers "]) + self.mark()
        await call((await self.either_bea_or_her_agent()).issues.comment, self.key(), body)

    async def bea_edits_a_comment(self):
        comment = self.bea.issues.comment(self.key(), self.mark())
        await self.ada_approves()
        self.bea.patch(f"comments/{comment['id']}", {"body": self.mark()})

    async def bea_steers(self):
        self.bea.post(f"sessions/{self.any('sessions')}/prompts", {"body": self.mark()})

    async def bea_retries(self):
        self.bea.tasks.stop(task_id := self.any("tasks"))
        self.bea.tasks.retry(task_id)

    async def bea_attaches(self):
        marker = self.mark()
        await call(
            (await self.either_bea_or_her_agent()).post, "attachments", marker.encode(), name=marker, issue=self.key()
        )

    async def bea_labels(self):
        label = self.bea.post("labels", {"name": self.mark()})
        self.bea.patch(f"issues/{self.key()}", {"add_labels": [label["id"]]})
        self.bea.patch(f"labels/{self.any('labels')}", {"name": self.mark()})

    async def bea_writes_project_notes(self):
        self.bea.patch(f"projects/{self.any('projects')}", {"notes": self.mark()})
        self.bea.patch(f"issues/{self.key()}", {"project": self.bea.post("projects", {"name": self.mark()})["id"]})

    async def bea_changes_her_name(self):
        self.bea.patch("/me", {"name": self.mark()})

    async def bea_adds_a_repository(self):
        secret = self.mark()
        fields = {name: self.mark() for name in ("name", "setup", "run", "folder")}
        fields |= {"checks": [self.mark()], "copy_ignored": [self.mark()], "setup_env": {secret: secret}}
        repo = self.bea.repos.create(fields | {"url": f"file:///srv/{self.mark()}"})
        self.bea.patch(f"issues/{self.key()}", {"repos": [repo["id"]]})

    async def bea_changes_a_repository(self):
        secret = self.mark()
        change = self.random.choice([{"setup": secret}, {"checks": ["make", secret]}, {"setup_env": {secret: secret}}])
        self.bea.repos.edit(self.any("repos"), change)

    async def bea_forms_a_squad(self):
        squad = {"name": self.mark(), "leader": "hers", "instructions": self.mark(), "members": [self.her_agent]}
        self.ada.issues.assign(self.key(), to=self.bea.post("squads", squad)["id"])

    async def bea_shares_a_skill(self):
        marker = self.mark()
        self.bea.post("skills", skill_archive(marker, marker))
        self.ada.put(f"agents/hers/skills/{marker}", {})

    async def bea_makes_an_autopilot(self):
        fields = {"name": self.mark(), "agent": "hers", "prompt": self.mark(), "repos": ["shop"]}
        autopilot = self.bea.post("autopilots", fields | {"mode": self.random.choice(["create_issue", "run_only"])})
        self.random.choice([self.ada, self.bea]).post(f"autopilots/{autopilot['id']}/runs")

    async def bea_hands_over_her_agents_work(self):
        key = self.key()
        self.bea.issues.assign(key, to=self.her_agent)
        task = await self.team.task_on(key)
        if task["id"] in self.her_machine.at_work:
            await self.her_machine.end(task["id"], self.mark())
        self.ada.issues.assign(key, to="hers")

    async def bea_administers(self):
        self.bea.patch(f"/workspaces/{self.bea.workspace}", {self.random.choice(["name", "guidance"]): self.mark()})
        status = self.bea.post("statuses", {"name": self.mark(), "category": "todo"})
        self.bea.patch(f"issues/{self.key()}", {"status": status["name"]})

    async def bea_changes_the_agent(self):
        self.bea.agents.edit("hers", {"instructions": self.mark(), "args": [self.mark()]})

    async def outside_asks(self):
        thread = self.forge.say(first := self.mark()).thread
        self.connected.judged(first)
        self.forge.say(second := self.mark(), thread, addressed=False)
        self.connected.judged(second)

    async def outside_calls_the_webhook(self):
        fire_webhook(self.hook, self.mark())

    async def ada_creates_an_issue(self):
        status = self.random.choice(["todo", "todo", "backlog"])
        self.ada.issues.create({"title": "Hers", "to": "hers", "repos": ["shop"], "project": "Shop", "status": status})

    async def ada_comments(self):
        files = [file["url"] for file in self.ada.all(f"issues/{self.key()}/attachments")]
        self.ada.issues.comment(self.key(), " ".join(["@hers go on.", *files]))

    async def ada_adds_to_the_notes(self):
        proposal = self.ada.post("note-proposals", {"project": "Shop", "body": "One more."})
        self.ada.post(f"note-proposals/{proposal['id']}/accept")

    async def ada_retries(self):
        self.ada.tasks.stop(task_id := self.any("tasks"))
        self.ada.tasks.retry(task_id)

    async def ada_approves(self):
        for task_id in self.team.approvals():
            if self.random.random() < 0.4:
                self.approve(task_id)

    async def ada_declines(self):
        self.ada.tasks.decline(self.random.choice(self.team.approvals()))

    async def ada_has_her_agent_read_everything(self):
        """Call every route that can be read, as the API's own description lists them."""
        agent = self.random.choice(list(self.team.laptop.at_work.values()))["client"]
        key = self.key()
        for template, methods in self.ada.get("/openapi.json")["paths"].items():
            path = template.removeprefix("/api/v1/workspaces/{slug}").removeprefix("/")
            if "get" in methods and "{slug}" in template:
                with contextlib.suppress(LookupError):
                    await self.read(agent, self.filled(path, key))

    def filled(self, path, key):
        topic = path.partition("/")[0]
        if re.search(r"\{(id|name)\}", path):
            listed = f"issues/{key}/{topic}" if topic in ("comments", "attachments") else topic
            try:
                found = self.any(listed, "name" if topic in ("statuses", "skills") else "id")
            except Problem:
                raise LookupError(listed) from None
            path = re.sub(r"\{(id|name)\}", found, path)
        return path.replace("{key}", key).replace("{version}", "1")

    async def read(self, agent, path):
        query = {"q": f"mk{self.random.randrange(1, self.count)}x"} if path == "search" else {}
        try:
            seen = agent.send("GET", path, **query).data.decode(errors="replace")
        except Problem as problem:
            seen = problem.detail
        self.see(markers_in(seen) - markers_in(path), f"GET {path}")

    def see(self, markers, where):
        assert markers <= self.approved, f"{sorted(markers - self.approved)} reached the machine unapproved, in {where}"
        self.reached |= markers

    async def let_the_machines_work(self):
        laptop = self.team.laptop
        await self.team.settle()
        running = {task["id"] for task in self.ada.tasks.all(live=True)}
        for machine in self.team.machines:
            for task_id in set(machine.at_work) - running:
                await machine.end(task_id)
        for task_id in list(laptop.at_work):
            await laptop.hear(task_id)
            if self.random.random() < 0.2:
                await laptop.end(task_id)
        await laptop.ask("upkeep", session_ids=[])
        for message in laptop.received:
            self.see(markers_in(message), json.dumps(message))
        laptop.received.clear()

    async def run(self):
        steps = [name for name in vars(World) if name.startswith(("bea_", "outside_", "ada_"))]
        steps += ["ada_creates_an_issue", "ada_comments", "ada_approves", "bea_comments"] * 2 + [
            "ada_has_her_agent_read_everything"
        ]
        for _ in range(ROUNDS):
            for name in self.random.sample(steps, len(steps)):
                print(name)
                await self.keep_her_agent_busy()
                try:
                    await getattr(self, name)()
                    self.done.add(name)
                except Problem as refused:  # what the API does not allow
                    assert refused.status < 500, refused
                except LookupError:
                    pass
                await self.let_the_machines_work()
        return steps


@pytest.mark.parametrize("seed", range(int(os.environ.get("AIRSIDE_TEST_SEEDS", "2"))))
async def test_no_marker_reaches_a_private_machine_unapproved(consent_stack, seed):
    with contextlib.closing(new_stand_in("gitea")) as forge:
        async with team_in(consent_stack.new_workspace(), ("member", "admin")[seed % 2]) as team:
            world = World(team, forge, seed)
            await world.prepare()
            try:
                steps = await world.run()
            finally:
                team.ada.delete(world.connected.path)
    assert len(set(steps) - world.done) <= 6, "Too many steps were always refused for the run to show anything."
    assert len(world.reached) >= 10, "What was approved did not arrive."

"""A team whose machines are simulated, so that a test sees every byte that reaches one."""

import asyncio
import contextlib
import io
import uuid
import zipfile
from datetime import UTC, datetime

import httpx
from standardwebhooks.webhooks import Webhook

from airside_client import Client
from airside_protocol import subjects
from airside_protocol.briefs import TASK_TOKEN_PREFIX
from airside_protocol.digests import digest
from tests.support.members import add_member
from tests.support.simulated_daemon import Refused, SimulatedDaemon


class Machine(SimulatedDaemon):
    """Keeps each task that it has claimed as a brief, with a `client` that has its agent's token."""

    def __init__(self, owner, name, kind="scripted"):
        super().__init__(owner.url, owner.post("machines", {"name": name}), slots=50, kind=kind)
        self.owner, self.at_work, self.received = owner, {}, []

    async def connect(self):
        async def mask_nothing(message):
            await self.nats.publish(message.reply, message.data)

        await super().connect()
        await self.nats.subscribe(subjects.calls(self.id, self.welcome["lease_id"], "mask"), cb=mask_nothing)
        return self

    async def ask(self, verb, **fields):
        self.received.append(reply := await super().ask(verb, **fields))
        return reply

    async def take(self, task):
        """Claim a task that is offered to it. Return its brief, or None if the claim is refused."""
        token, attempt = TASK_TOKEN_PREFIX + uuid.uuid4().hex, task["attempt"] + 1
        try:
            brief = await self.ask(
                "claim", task_id=task["id"], attempt=attempt, token_hash=digest(token), keeps_allow_lists=True
            )
        except Refused:
            return None
        self.held[task["id"], attempt] = 0
        await self.start(brief)
        self.at_work[task["id"]] = brief | {"client": Client(self.url, token, self.owner.workspace)}
        return brief

    async def hear(self, task_id):
        """Fetch the prompts that a task at work may be given, and return their texts."""
        brief = self.at_work[task_id]
        reply = await self.ask("prompts", task_id=task_id, attempt=brief["attempt"], restricted=True)
        await self.report(brief, {"kind": "delivered", "prompt_ids": [prompt["id"] for prompt in reply["pending"]]})
        return [prompt["text"] for prompt in reply["pending"]]

    async def end(self, task_id, response="Done."):
        await self.finish(self.at_work.pop(task_id), response)


class Team:
    """Ada owns the workspace, the private machine `laptop` and its agent `hers`. Bea is a second member."""

    def __init__(self, workspace, role):
        self.workspace, self.ada, self.machines = workspace, workspace.client, []
        self.bea = add_member(workspace, "Bea", role)
        self.ada.agents.create({"name": "hers", "runtime": "scripted"})

    async def add_machine(self, owner, name, *, shared=False, kind="scripted"):
        self.machines.append(machine := await Machine(owner, name, kind).connect())
        if shared:
            owner.machines.edit(name, {"shared": True})
        return machine

    async def settle(self):
        """Have the machines claim all that they are offered, until every task is at work or waits for a person."""
        async with asyncio.timeout(60):
            while True:
                for machine in self.machines:
                    await machine.heartbeat()
                waiting = [task for task in self.ada.tasks.all(live=True) if task["status"] == "queued"]
                moving = [task for task in waiting if task["waiting_for"].startswith(("machine ", "a free slot"))]
                if not moving:
                    return
                for task in moving:
                    for machine in self.machines:
                        if task["waiting_for"] == f"machine {machine.name} to accept it":
                            await machine.take(task)

    async def task_on(self, key):
        """Return the issue's latest task, once nothing moves any more."""
        await self.settle()
        return self.ada.tasks.all(issue=key)[-1]

    def parts(self, task):
        return {(part["field"], part["text"]) for part in self.ada.tasks.approval(task["id"])["parts"]}

    def approvals(self):
        return [need["task"]["id"] for need in self.ada.all("needs-you") if need["kind"] == "approval"]


@contextlib.asynccontextmanager
async def team_in(workspace, role="member"):
    team = Team(workspace, role)
    team.laptop = await team.add_machine(team.ada, "laptop")
    try:
        yield team
    finally:
        for machine in team.machines:
            await machine.close()


def call(function, *args, **options):
    """Make a request with an agent's token. Its machine must be free to answer the server meanwhile."""
    return asyncio.to_thread(function, *args, **options)


def skill_archive(name, text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(f"{name}/SKILL.md", f"---\nname: {name}\ndescription: {text}\n---\n{text}\n")
    return archive.getvalue()


def fire_webhook(hook, payload):
    id, now = uuid.uuid4().hex, datetime.now(UTC)
    signature = Webhook(hook["secret"]).sign(id, now, payload)
    headers = {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp())), "webhook-signature": signature}
    return httpx.post(hook["url"], content=payload, headers=headers, timeout=60).json()

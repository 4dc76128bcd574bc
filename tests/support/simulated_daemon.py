"""Speaks the daemon's protocol with no agent behind it, so that a test or a benchmark decides every message."""

import asyncio
import contextlib
import json
import uuid

import nats

from airside_protocol import subjects
from airside_protocol.leases import RELAY_PATH
from airside_protocol.wire import REFUSAL_HEADER


class Refused(Exception):
    pass


class SimulatedDaemon:
    def __init__(self, url, machine, slots=1, labels=(), kind="simulated"):
        self.url, self.id, self.token, self.name = url, machine["id"], machine["token"], machine["name"]
        self.slots, self.labels, self.kind = slots, list(labels), kind
        self.orders, self.held, self.secret = asyncio.Queue(), {}, None
        self.errors = asyncio.Queue()

    async def connect(self):
        self.nats = await nats.connect(
            self.url.replace("http", "ws", 1) + RELAY_PATH,
            token=self.token,
            inbox_prefix=subjects.inbox(self.id),
            ws_connection_headers={"Authorization": [f"Bearer {self.token}"]},
            connect_timeout=60,
            error_cb=self.errors.put,
        )
        facts = {"version": "0", "hostname": "simulated", "platform": "none", "sandboxed": True, "home_id": self.id}
        self.welcome = await self.ask("hello", token=self.token, slots=self.slots, labels=self.labels, **facts)
        self.secret = self.welcome["secret"]

        async def hear(message):
            self.orders.put_nowait(json.loads(message.data))

        await self.nats.subscribe(subjects.orders(self.id, self.welcome["lease_id"]), cb=hear)
        await self.heartbeat(runtimes=[{"kind": self.kind}])
        return self

    async def ask(self, verb, **fields):
        payload = json.dumps({"secret": self.secret, **fields}).encode()
        reply = await self.nats.request(subjects.request(self.id, verb), payload, timeout=60)
        if REFUSAL_HEADER in (reply.headers or {}):
            raise Refused(reply.headers[REFUSAL_HEADER])
        return json.loads(reply.data)

    async def heartbeat(self, **fields):
        held = [{"task_id": task_id, "attempt": attempt} for task_id, attempt in self.held]
        return await self.ask("heartbeat", held=held, **fields)

    async def offer(self):
        while (order := await asyncio.wait_for(self.orders.get(), 60))["type"] != "offer":
            pass
        return order

    async def claim(self, offer=None, keeps_allow_lists=True):
        """Take an offer, by default the next, and return its brief."""
        offer = offer or await self.offer()
        self.held[offer["task_id"], offer["attempt"]] = 0
        attempt = {"task_id": offer["task_id"], "attempt": offer["attempt"]}
        return await self.ask("claim", **attempt, token_hash=uuid.uuid4().hex, keeps_allow_lists=keeps_allow_lists)

    async def report(self, brief, *reports):
        key = brief["task_id"], brief["attempt"]
        stored = await self.ask("report", task_id=key[0], attempt=key[1], first=self.held[key] + 1, reports=reports)
        self.held[key] = stored["count"]
        return stored

    async def start(self, brief):
        delivered = {"kind": "delivered", "prompt_ids": [prompt["id"] for prompt in brief["prompts"]]}
        return await self.report(brief, {"kind": "activity", "type": "thought", "body": "Starting."}, delivered)

    async def finish(self, brief, response="Done.", **failure):
        if failure:
            ending = [{"kind": "finished", "outcome": "failed", "failure": {"message": "It broke.", **failure}}]
        else:
            ending = [
                {"kind": "activity", "type": "response", "body": response},
                {"kind": "finished", "outcome": "completed"},
            ]
        await self.report(brief, *ending)
        del self.held[brief["task_id"], brief["attempt"]]

    async def close(self):
        await self.nats.close()


@contextlib.asynccontextmanager
async def simulated_machines(client, **defaults):
    """`await start()` brings a scripted runtime online. Given a member's client, the machine is theirs."""
    started = []

    async def start(owner=client, **options):
        added = owner.post("machines", {"name": f"machine-{len(started)}"})
        started.append(await SimulatedDaemon(client.url, added, kind="scripted", **defaults | options).connect())
        return started[-1]

    yield start
    for daemon in started:
        await daemon.close()

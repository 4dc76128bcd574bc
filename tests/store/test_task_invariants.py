"""Drives the real store through random triggers, offers, late and repeated reports, expiries and cancels."""

import asyncio
import contextlib
import uuid
from dataclasses import dataclass, field

import asyncpg
import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from airside_protocol import reports
from airside_protocol.briefs import Claim
from airside_protocol.leases import Heartbeat, Hello, Order, Runtime
from airside_protocol.problems import Problem
from airside_protocol.wire import AttemptId
from airside_store.accounts import bearers, tokens, workspaces
from airside_store.agents import roster
from airside_store.clocks import Clocks
from airside_store.comments import posting
from airside_store.database import Database
from airside_store.issues import delegation, editing, records
from airside_store.machines import leases, registry
from airside_store.migrate import migrate
from airside_store.pool import open_pool
from airside_store.tasks import controls, deadlines, dispatch, queue
from airside_store.tasks import reports as intake
from airside_store.vault import Vault

AGENTS, ISSUES = ["ann", "bob"], ["1", "2"]
NOW = 1e-6
picks = st.integers(0, 7)

VIOLATIONS = {
    "two live tasks in a session": "select session_id from tasks where live group by 1 having count(*) > 1",
    "a machine over its slots": """
        select id from machines m where slots < (select count(*) from tasks where machine_id = m.id)""",
    "a prompt that nothing will deliver": """
        select p.id from prompts p join sessions s on s.id = p.session_id join tasks t on t.id = s.task_id
        where p.state = 'pending' and t.status = 'completed' or p.state = 'pending' and t.outcome = 'withdrawn'""",
    "a live task with no prompt": """
        select id from tasks t
        where live and not exists (select from prompts where task_id = t.id and state <> 'withdrawn')""",
    "a gap in the activities": """
        select id from sessions s where last_seq <> (select count(*) from activities where session_id = s.id)""",
    "a response posted twice": "select task_id from comments where task_id is not null group by 1 having count(*) > 1",
    "a fenced attempt's result accepted": """
        select c.id from comments c join tasks t on t.id = c.task_id
        where t.live or c.body <> 'Result of attempt ' || t.attempt""",
    "too many tries": "select id from tasks where failures >= 3",
    "a wait with no reason": "select id from tasks t where status = 'queued' and waiting_for(t) is null",
}


@dataclass
class Attempt:
    machine: dict
    id: AttemptId
    spool: list
    stored: int = 0
    finished: bool = False


@dataclass
class World:
    db: Database
    user_id: str
    token: str
    run: object
    orders: list = field(default_factory=list)


@pytest.fixture
def world(stack):
    name = f"store_{uuid.uuid4().hex}"
    stack.sql(f"create database {name}")
    url = f"{stack.database_url.rpartition('/')[0]}/{name}"
    orders = []

    async def publish(subject, payload):
        if subject.startswith("down."):
            orders.append((subject.split(".")[1], Order.model_validate_json(payload)))

    async def connect():
        await migrate(url)
        admin = await asyncpg.connect(url)
        await admin.execute(f"alter database {name} set synchronous_commit = off")
        await admin.close()
        db = Database(await open_pool(url, 1), publish, Vault("a key for tests"), Clocks())
        user_id = await workspaces.first_owner(db, "Owner")
        return db, user_id, (await tokens.issue(db, tokens.Rights(user_id), "personal"))[0]

    with asyncio.Runner() as runner:
        made = World(*runner.run(connect()), runner.run, orders)
        yield made
        runner.run(made.db.connection.close())


class Fleet(RuleBasedStateMachine):
    def __init__(self, world):
        super().__init__()
        self.world, self.db, self.run = world, world.db, world.run
        self.attempts, self.machines, self.final = [], [], {}
        world.orders.clear()
        self.run(self.start())

    async def start(self):
        await self.db.connection.execute("delete from sessions; delete from comments")
        slug = uuid.uuid4().hex
        async with self.db.system("").write() as tx:
            await workspaces.create(tx, self.world.user_id, {"slug": slug})
        self.member = await bearers.caller_of(self.db, self.world.token, slug)
        async with self.member.write() as tx:
            for name in AGENTS:
                await roster.create(tx, {"name": name, "runtime": "scripted"})
            for key, agent in zip(ISSUES, AGENTS, strict=True):
                await editing.create(tx, {"title": key, "to": agent, "when_online": True})
            added = [await registry.add(tx, {"name": name}) for name in ("one", "two")]
        for machine_id, token in added:
            facts = {"version": "1", "hostname": "h", "platform": "p", "sandboxed": True, "home_id": machine_id}
            welcome = await leases.open_lease(self.db, machine_id, Hello(token=token, slots=1, **facts))
            self.machines.append({**await leases.holder(self.db, machine_id, welcome.secret), "secret": welcome.secret})
            await self.beat(self.machines[-1])

    async def beat(self, machine):
        held = [a.id for a in self.attempts if a.machine is machine and not (a.finished and a.stored == len(a.spool))]
        heartbeat = Heartbeat(secret=machine["secret"], held=held, runtimes=[Runtime(kind="scripted")])
        await leases.renew(self.db, machine["id"], heartbeat)

    def act(self, work):
        async def as_member():
            with contextlib.suppress(Problem):
                async with self.member.write() as tx:
                    await work(tx)

        self.run(as_member())

    def on_issue(self, key, change, argument):
        async def work(tx):
            await change(tx, await records.lock(tx, key), argument)

        self.act(work)

    @rule(key=st.sampled_from(ISSUES), to=st.sampled_from([*AGENTS, None]), keep_others=st.booleans())
    def assign(self, key, to, keep_others):
        self.on_issue(key, delegation.assign, {"to": to, "keep_others": keep_others, "when_online": True})

    @rule(key=st.sampled_from(ISSUES), body=st.sampled_from(["More.", "@ann look", "@ann @bob look"]))
    def comment(self, key, body):
        self.on_issue(key, posting.post, {"body": body})

    @rule(key=st.sampled_from(ISSUES), status=st.sampled_from(["todo", "backlog", "done"]))
    def move(self, key, status):
        self.on_issue(key, editing.update, {"status": status})

    @rule(pick=picks, control=st.sampled_from([controls.stop, controls.retry]))
    def stop_or_retry(self, pick, control):
        async def work(tx):
            ids = await tx.connection.fetchval("select array(select id from tasks order by created_at desc)")
            await control(tx, await queue.lock(tx, ids[pick % len(ids)]))

        self.act(work)

    @rule(claims=st.sampled_from([1, 1, 2, 0]), reply_lost=st.sampled_from([False, False, False, True]))
    def offer_and_claim(self, claims, reply_lost):
        """With no claim now, the offer is claimed late, or never."""
        self.run(dispatch.offer(self.db, self.member.workspace_id))
        for machine_id, order in [self.world.orders.pop() for _ in range(len(self.world.orders) if claims else 0)]:
            machine = next(machine for machine in self.machines if machine["id"] == machine_id)
            key = AttemptId(task_id=order.task_id, attempt=order.attempt)
            if order.type != "offer" or any(attempt.id == key for attempt in self.attempts):
                continue
            claim = Claim(secret="", token_hash=uuid.uuid4().hex, **key.model_dump())
            with contextlib.suppress(Problem):
                briefs = [self.run(dispatch.claim(self.db, machine, claim)) for _ in range(claims)]
                assert briefs[0] == briefs[-1]
                assert briefs[0].prompts
                delivered = reports.Delivered(prompt_ids=[prompt.id for prompt in briefs[0].prompts])
                if not reply_lost:
                    self.attempts.append(Attempt(machine, key, [reports.Activity(type="thought", body="0"), delivered]))

    @precondition(lambda self: self.attempts)
    @rule(
        pick=picks,
        ending=st.sampled_from([None, "completed", "completed", "crashed", "agent_error", "stopped"]),
        resend=st.integers(-1, 2),
    )
    def report(self, pick, ending, resend):
        """A negative `resend` skips a report, and a positive one repeats some."""
        attempt = self.attempts[-1 - pick % min(len(self.attempts), 3)]
        if not attempt.finished:
            attempt.spool.append(reports.Activity(type="action", body=str(len(attempt.spool))))
            if ending == "completed":
                attempt.spool.append(reports.Activity(type="response", body=f"Result of attempt {attempt.id.attempt}"))
            if ending in ("completed", "stopped"):
                attempt.spool.append(reports.Finished(outcome=ending))
            elif ending:
                attempt.spool.append(reports.Finished(outcome="failed", failure={"code": ending, "message": "No."}))
            attempt.finished = bool(ending)
        first = max(1, attempt.stored + 1 - resend)
        batch = reports.Batch(secret="", first=first, reports=attempt.spool[first - 1 :], **attempt.id.model_dump())
        count = self.run(intake.store(self.db, attempt.machine, batch)).count
        assert count == (attempt.stored if resend < 0 else len(attempt.spool))
        attempt.stored = count

    @rule(pick=picks)
    def heartbeat(self, pick):
        self.run(self.beat(self.machines[pick % 2]))

    @rule(
        clocks=st.sampled_from([{}, {"lease": NOW}, {"lease": NOW, "failover": NOW}]), back=st.sampled_from([0, 1, 2])
    )
    def time_passes(self, clocks, back):
        async def sweep():
            self.db.clocks = Clocks(acknowledgement=NOW, **clocks)
            await leases.expire(self.db)
            await deadlines.fail_over(self.db)
            await deadlines.mark_unresponsive(self.db)
            await deadlines.release_due(self.db)
            self.db.clocks = Clocks(offer=NOW, retry_backoff=NOW, handover=NOW)
            for machine in self.machines[back:]:
                await self.beat(machine)

        self.run(sweep())

    def rows(self, query, *arguments):
        return self.run(self.db.connection.fetch(query, *arguments))

    @invariant()
    def the_rules_hold(self):
        assert {name: rows for name, query in VIOLATIONS.items() if (rows := self.rows(query))} == {}

    @invariant()
    def final_states_are_final(self):
        ended = {row["id"]: (row["status"], row["attempt"]) for row in self.rows("select * from tasks where not live")}
        assert self.final.items() <= ended.items()
        self.final = ended

    @invariant()
    def every_stored_activity_is_there_once_and_in_order(self):
        for attempt in self.attempts[-3:]:
            sent = [
                report.body for report in attempt.spool[: attempt.stored] if getattr(report, "type", "") == "action"
            ]
            query = "select body from activities where task_id = $1 and attempt = $2 and type = 'action' order by seq"
            assert [row["body"] for row in self.rows(query, attempt.id.task_id, attempt.id.attempt)] == sent


def test_the_rules_hold_after_every_step(world):
    chosen = settings(
        max_examples=40, stateful_step_count=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(seed(20270102)(lambda: Fleet(world)), settings=chosen)

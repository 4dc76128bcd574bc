"""What one trigger does: it starts an issue, follows one up, or is ignored for a reason that the log keeps."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

import asyncpg

from airside_protocol.connectors import ReplyKind, Trigger
from airside_protocol.problems import Problem
from airside_protocol.resources.connectors import Outcome
from airside_protocol.states import PromptKind, Role
from airside_store import queries
from airside_store.agents import access
from airside_store.comments import posting
from airside_store.connectors import identities, mandates, pull_requests, quoting, threads, triage
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import editing, records, statuses
from airside_store.repos import catalog as repos
from airside_store.sessions.records import slug_of
from airside_store.tasks import controls, queue

sql = queries.load(__file__)

Decision = tuple[Outcome, str]
Run = Callable[["Evaluation", Transaction, "Batch"], Awaitable[Decision]]

BY_PEOPLE = ("message", "review", "stop")
_REFUSALS = (Problem, asyncpg.DataError, asyncpg.IntegrityConstraintViolationError)
_PLAIN_ANSWERS = ("allow", "approve", "yes", "y", "deny", "no", "n")


@dataclass(slots=True)
class Batch:
    """What its evaluations share, each looked up once. The sponsor's role is None once they have left."""

    connector: Row
    sponsor_role: Role | None
    agent: Row
    issues_url: str
    repos: dict[str, Row] = field(default_factory=dict)
    mandates: list[dict[str, Any]] = field(default_factory=list)
    threads: set[str] = field(default_factory=set)
    """Those that it has met, which may since have been given an issue."""


async def evaluate(system: Caller, connector: Row, evaluations: list["Evaluation"], public_url: str) -> None:
    """Refusals are rare, so a batch pays for a savepoint around each trigger only after it has met one."""
    try:
        async with system.write() as tx:
            await _evaluate(tx, connector, evaluations, public_url, Evaluation.run)
    except _REFUSALS:
        async with system.write() as tx:
            await _evaluate(tx, connector, evaluations, public_url, Evaluation.run_apart)


async def _evaluate(
    tx: Transaction, connector: Row, evaluations: list["Evaluation"], public_url: str, run: Run
) -> None:
    """In order. The batch ends early if one changes what was learnt about the rest."""
    claimed = await sql.claim(tx, connector_id=connector["id"], seqs=[each.row["seq"] for each in evaluations])
    if not claimed:
        return
    role, agent = await identities.role_of(tx, connector["sponsor_id"]), await access.load(tx, connector["agent_id"])
    batch, decided = Batch(connector, role, agent, f"{public_url}/{await slug_of(tx)}/issues"), []
    for each in (each for each in evaluations if each.row["seq"] in claimed):
        outcome, reason = await run(each, tx, batch)
        batch.threads.add(each.trigger.thread)
        decided.append({"seq": each.row["seq"], "outcome": outcome, "reason": reason, "issue_id": each.issue_id})
        if outcome in ("triaging", "applied"):
            break
    await sql.record(tx, decided=decided)
    await mandates.record(tx, connector, batch.mandates)
    firsts = [each.row["seq"] for each in evaluations if each.issue_id and not each.row["has_issue"]]
    await sql.revive(tx, seqs=firsts)


@dataclass
class Evaluation:
    row: Row
    trigger: Trigger
    member: Row | None
    """To whom its sender is linked."""
    objection: str | None
    """Why its sender may not ask."""
    repo: str | None
    """Suggested by the outside service."""
    issue_id: str | None = None

    async def run(self, tx: Transaction, batch: Batch) -> Decision:
        self.batch, self.connector, self.issue_id = batch, batch.connector, None
        if self.trigger.sender.bot and self.trigger.kind in BY_PEOPLE:
            return "ignored", "A bot, or Airside itself, wrote it."
        return await self._decide(tx)

    async def run_apart(self, tx: Transaction, batch: Batch) -> Decision:
        """A refusal undoes only this trigger's part of the transaction."""
        emitted = len(tx.events)
        try:
            async with tx.connection.transaction():
                return await self.run(tx, batch)
        except _REFUSALS as refusal:
            del tx.events[emitted:]
            self.issue_id = None
            await self._reply(tx, "declined", "Airside could not take this on. The connector's log says why.")
            return "ignored", str(refusal)

    @property
    def _acknowledges(self) -> bool:
        return self.connector["traits"]["streams"] and self.trigger.addressed

    async def _reply(self, tx: Transaction, kind: ReplyKind, text: str, **data: Any) -> None:
        await threads.reply(tx, await self._remember(tx), kind, text, **data)

    async def _remember(self, tx: Transaction) -> Row:
        key, address, spoke = self.trigger.thread, self.trigger.address, self.issue_id is not None
        return await threads.remember(tx, self.connector["id"], key, address, self.issue_id, spoke=spoke)

    async def _decide(self, tx: Transaction) -> Decision:
        trigger = self.trigger
        is_known = self.row["has_issue"] or trigger.thread in self.batch.threads
        thread: Any = await sql.thread(tx, connector_id=self.connector["id"], key=trigger.thread) if is_known else None
        issue: Any = thread and await records.lock_by_id(tx, thread["issue_id"])
        is_open = issue and issue["category"] not in statuses.CLOSED
        if trigger.kind not in BY_PEOPLE:
            return await self._about_pull_request(tx, thread, issue)
        if code := identities.code_in(trigger):
            return await self._link(tx, code)
        if not is_open and (not trigger.addressed or trigger.kind == "review"):
            return "unaddressed", "It does not address Airside, and its thread has no open issue."
        if self.objection:
            if self._acknowledges:
                await self._reply(tx, "declined", "You are not among those who may ask Airside for work here.")
            return "ignored", self.objection
        asker = self._asker(tx)
        self.issue_id = issue["id"] if is_open else None
        if trigger.kind == "stop" or trigger.text.lower().strip("/.!。") in ("stop", "停止"):
            return await self._stop(asker, thread if is_open else None)
        return await self._follow_up(asker, thread, issue) if is_open else await self._start(asker)

    def _sponsor(self, tx: Transaction) -> Transaction:
        if not (role := self.batch.sponsor_role):
            raise Problem("no_sponsor", "The member who set up this connector has left; an admin must save it again.")
        return tx.acting_as(self.connector["id"], "app", self.connector["sponsor_id"], role)

    def _asker(self, tx: Transaction) -> Transaction:
        """Return the linked member, or else the connector. Whoever set it up could forge a sender, but not herself."""
        if not (member := self.member):
            return self._sponsor(tx)
        asker = tx.acting_as(member["id"], "member", member["id"], member["role"])
        return asker if member["id"] == self.connector["sponsor_id"] else asker.in_voice(None)

    async def _link(self, tx: Transaction, code: str) -> Decision:
        if not (name := await identities.redeem(tx, self.connector, self.trigger.sender.id, code)):
            return "ignored", "Its code for linking an identity is wrong, used or expired."
        await self._reply(tx, "notice", "You are now linked to your Airside account.")
        return "applied", f"The sender is now linked to {name}."

    async def _start(self, tx: Transaction) -> Decision:
        connector, trigger = self.connector, self.trigger
        if trigger.context or trigger.title not in trigger.text:
            tx = tx.in_voice(None)  # the thread around the request may be anyone's
        scope, reason = connector["scope"], "It addresses Airside, and its sender may ask."
        if connector["triage_agent_id"] and self.row["verdict"] is None:
            await triage.start(tx, connector, self.row["seq"], trigger)
            if self._acknowledges:
                await self._reply(tx, "thought", "Reading the request.", ephemeral=True)
            return "triaging", "The triage agent is judging it."
        if connector["triage_agent_id"]:
            scope, reason = triage.read(self.row["verdict"], scope)
            if scope is None:
                await self._reply(tx, "declined", reason)
                return "ignored", reason
        heading = f"This request came from outside, through {connector['kind']}. {mandates.TERMS[scope]}"
        body = f"{heading}\n\n{quoting.message(trigger, with_context=True)}"
        if problem := access.refusal(tx, self.batch.agent):
            raise problem
        issue = await editing.create_started(
            tx, quoting.title(trigger), body, connector["agent_id"], await self._repos(tx)
        )
        self.issue_id = issue["id"]
        url = f"{self.batch.issues_url}/{issue['key']}"
        await self._reply(tx, "accepted", f"Working on it as [{issue['key']}]({url}).", label=issue["key"], url=url)
        self.batch.mandates.append(mandates.draft(tx, issue["id"], trigger, scope))
        return "accepted", reason

    async def _repos(self, tx: Transaction) -> list[Row]:
        if not (reference := self.connector["repo_id"] or self.repo):
            return []
        if reference not in self.batch.repos:
            self.batch.repos[reference] = await repos.find(tx, reference)
        return [self.batch.repos[reference]]

    async def _follow_up(self, tx: Transaction, thread: Row, issue: Row) -> Decision:
        if thread["signal"] == "approval" and tx.type != "member":
            await self._reply(tx, "notice", "The agent is waiting for approval, which only a linked member can give.")
            return "ignored", "The agent is waiting for a tool's approval, and the sender is not linked to a member."
        await sql.person_spoke(tx, id=issue["id"])
        body = self._chosen_option(thread) or quoting.message(self.trigger)
        await self._tell(tx, thread, issue, body, "review" if self.trigger.kind == "review" else "comment")
        if self._acknowledges:
            await self._reply(tx, "thought", "Passing that on.", ephemeral=True)
        else:
            await self._remember(tx)
        return "followed_up", "Its thread has an open issue."

    def _chosen_option(self, thread: Row) -> str | None:
        """An option is our own text, so it needs no quoting."""
        said, options = self.trigger.text.lower().rstrip(".!"), thread["options"] or []
        words = _PLAIN_ANSWERS if thread["signal"] == "approval" else ()
        choices = {str(number): option for number, option in enumerate(options, 1)}
        choice: str | None = (choices | {option.lower().rstrip(".!"): option for option in (*words, *options)}).get(
            said
        )
        return choice

    async def _tell(self, tx: Transaction, thread: Row, issue: Row, body: str, kind: PromptKind) -> None:
        hears = thread["agent_id"] and issue["category"] != "backlog" and not issue["awaiting_start"]
        await posting.post(tx, issue, {"body": body}, heard_by={thread["agent_id"]: kind} if hears else {})

    async def _stop(self, tx: Transaction, thread: Row | None) -> Decision:
        task = thread and thread["task_id"] and await queue.lock(tx, thread["task_id"])
        if task:
            await controls.stop(tx, task)
        if task and task["live"]:
            await self._remember(tx)
            return "applied", "It stopped the agent."
        await self._reply(tx, "stopped", "Nothing is running.")
        return "applied", "It asked to stop, and nothing was running."

    async def _about_pull_request(self, tx: Transaction, thread: Row | None, issue: Row) -> Decision:
        if thread is None or thread["pull_state"] != "open":
            return "ignored", "It is not about an open pull request of Airside's."
        self.issue_id = issue["id"]
        if self.trigger.kind != "checks_failed":
            await pull_requests.end(tx, thread["id"], merged=self.trigger.kind == "merged")
            return "applied", f"The pull request was {self.trigger.kind}."
        if issue["category"] in statuses.CLOSED:
            return "ignored", "Its issue is closed."
        sponsor = self._sponsor(tx)
        body = f"Checks failed on the pull request. Find the cause and fix it.\n\n{quoting.message(self.trigger)}"
        system = tx.acting_as(tx.actor_id, "system", sponsor.member_id, sponsor.role).in_voice(None)
        await self._tell(system, thread, issue, body, "notice")
        await self._remember(tx)
        return "followed_up", "Checks failed on the pull request."

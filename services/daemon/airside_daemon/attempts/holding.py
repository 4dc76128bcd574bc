"""An attempt for as long as the daemon answers for it: from before its claim until its last report is stored."""

import asyncio
import secrets
from pathlib import Path

import structlog

from airside_chassis import tracing
from airside_daemon import home_key, sealing, sessions
from airside_daemon.attempts.ending import failed, finish, save_work
from airside_daemon.attempts.runner import Equipment, Runner
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.connection import Refused
from airside_daemon.courier import Courier
from airside_daemon.spool import Header, Spool
from airside_protocol.briefs import TASK_TOKEN_PREFIX, Brief, Claim
from airside_protocol.digests import digest
from airside_protocol.reports import Finished
from airside_protocol.wire import AttemptId

log = structlog.get_logger()

_UNSYNCED_SECONDS = 0.25
"""A result that the server takes this soon need not reach the disk here."""


class Holding:
    def __init__(self, equipment: Equipment, attempt: AttemptId) -> None:
        self.runner: Runner | None = None
        self.at_work = False
        """Whether leaving now would abandon processes or unsaved work."""
        self._equipment = equipment
        self._attempt = attempt
        self._halted = False
        self._dismissed = False

    def halt(self) -> None:
        """The daemon is leaving."""
        self._halted = True
        if self.runner:
            self.runner.stop(failed("daemon_restarted", "The daemon was shut down while the agent was at work."))

    def dismiss(self) -> None:
        """The server wants no more work. Before a claim is answered, this may be about an offer that lapsed."""
        self._dismissed = True
        if self.runner:
            self.runner.stop(Finished(outcome="stopped"))

    async def claim_and_run(self, spool_folder: Path) -> None:
        attempt, link = self._attempt, self._equipment.link
        token = TASK_TOKEN_PREFIX + secrets.token_urlsafe(32)
        try:
            reply = await link.request(
                "claim",
                lambda secret: Claim(
                    secret=secret,
                    task_id=attempt.task_id,
                    attempt=attempt.attempt,
                    token_hash=digest(token),
                    keeps_allow_lists=True,
                ),
            )
        except Refused as refused:
            log.debug("claim refused", reason=str(refused))
            return
        brief = Brief.model_validate_json(reply)
        facts = {"task": attempt.task_id, "attempt": attempt.attempt, "runtime": brief.agent.runtime}
        with tracing.resume("attempt", brief.traceparent, **facts):
            await self._run(brief, token, spool_folder)

    async def _run(self, brief: Brief, token: str, spool_folder: Path) -> None:
        attempt, link = self._attempt, self._equipment.link
        spool = Spool.create(spool_folder, Header(attempt=attempt, session_id=brief.session_id, movable=brief.movable))
        self.runner = Runner(self._equipment, brief, token, spool)
        if self._halted:
            self.halt()
        log.info("attempt claimed", issue=brief.issue, agent=brief.agent.name)
        carrying = asyncio.create_task(Courier(link, spool, self.dismiss).carry())
        self.at_work = True
        try:
            await self.runner.run()
            if not (await asyncio.wait([carrying], timeout=_UNSYNCED_SECONDS))[0]:
                await spool.sync()
            self.at_work = False
            await carrying
        finally:
            self.at_work = False
            carrying.cancel()
        spool.discard()

    async def recover(self, spool: Spool) -> None:
        """Finishes what an earlier run of the daemon left."""
        courier = Courier(self._equipment.link, spool, self.dismiss)
        if not spool.finished:
            async with sessions.locked(spool.header.session_id):  # taken before a retry of the task can be claimed
                await courier.catch_up()
                await home_key.fetch(self._equipment.machine)
                transcript = Transcript(spool, sealing.masker_of(spool.header.session_id))
                ending = failed("daemon_restarted", "The daemon was restarted while the agent was at work.")
                fenced = spool.header.movable and self._dismissed
                self.at_work = True
                finish(transcript, await save_work(transcript, spool.header, ending, fenced=fenced))
                self.at_work = False
        await courier.carry()
        spool.discard()

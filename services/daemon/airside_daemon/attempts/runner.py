"""One attempt, as a list of steps: acknowledge, prepare, converse, check, end the processes, save, finish."""

import asyncio
import contextlib
import errno
from dataclasses import dataclass

import structlog

from airside_chassis import tracing
from airside_daemon import environments, sealing, sessions
from airside_daemon.attempts.allow_list import AllowList
from airside_daemon.attempts.attachments import Attachments
from airside_daemon.attempts.checks import Checks
from airside_daemon.attempts.clocks import within
from airside_daemon.attempts.conversation import Conversation, Parked, TurnFailed
from airside_daemon.attempts.ending import failed, finish, save_work
from airside_daemon.attempts.file_calls import TaskFiles
from airside_daemon.attempts.prompts import PromptFeed
from airside_daemon.attempts.skills import fetch_skills
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.attempts.workplace import Workplace
from airside_daemon.backends.interface import BOARD_SERVER
from airside_daemon.link import Link
from airside_daemon.masking import masker_for
from airside_daemon.runtimes import Discovery
from airside_daemon.sandbox import Sandbox
from airside_daemon.server import Machine
from airside_daemon.settings import Settings
from airside_daemon.spool import Spool
from airside_daemon.worktrees import checkpoint, prepare
from airside_protocol.briefs import BOARD_TOOLS_PATH, Brief, McpServer
from airside_protocol.failures import AttemptFailed
from airside_protocol.reports import Finished, Prepared

log = structlog.get_logger()

_LEASE_WATCH_SECONDS = 0.1


@dataclass(frozen=True)
class Equipment:
    """What all of a daemon's attempts share."""

    settings: Settings
    machine: Machine
    link: Link
    discovery: Discovery
    sandbox: Sandbox
    slots: asyncio.Semaphore


class Runner:
    def __init__(self, equipment: Equipment, brief: Brief, token: str, spool: Spool) -> None:
        self._equipment = equipment
        self._settings = equipment.settings
        self._brief = brief
        self._token = token
        self._header = spool.header
        self._transcript = Transcript(spool, masker_for(brief.agent, token, equipment.machine.token))
        self._allow_list = AllowList(brief, self._transcript, self.stop)
        self._feed = PromptFeed(
            equipment.link, spool.header.attempt, self._transcript, self._allow_list, self._settings.request_seconds
        )
        self._cut_short: asyncio.Future[Finished] = asyncio.get_running_loop().create_future()
        self._fenced = False
        self._noting: asyncio.Task[None] | None = None
        """Set once the attempt has touched the session's folder."""
        self._workplace: Workplace | None = None
        self._conversation: Conversation | None = None

    def stop(self, ending: Finished) -> None:
        if not self._cut_short.done():
            self._cut_short.set_result(ending)

    def give_up_if_movable(self) -> None:
        if self._brief.movable:
            self._fenced = True
            self.stop(failed("lease_expired", "The machine lost touch with the server, and stopped the agent."))

    def nudge(self) -> None:
        self._feed.nudged.set()
        if self._conversation:
            self._conversation.nudge()

    async def run(self) -> None:
        self._acknowledge()
        async with contextlib.AsyncExitStack() as held:
            ending = await self._work_until_stopped(held)
            try:
                with tracing.step("agent exit"):
                    await self._end_processes()
                if self._noting:
                    await self._noting
                    with tracing.step("save"):
                        ending = await self._save_work(ending)
            except Exception as error:
                ending = _ending_after(error)
            if ending.failure:
                tracing.fail(ending.failure.code)
                if ending.failure.code == "disk_full":
                    self._equipment.discovery.note_full_disk()
                    self._equipment.link.beat_now()
            finish(self._transcript, ending)
            await self._note_for_takeover(ending)
        log.info("attempt finished", outcome=ending.outcome, failure=ending.failure and ending.failure.code)

    def _acknowledge(self) -> None:
        self._transcript.think(f"Starting on {self._equipment.machine.name}.")

    async def _work_until_stopped(self, held: contextlib.AsyncExitStack) -> Finished:
        working = asyncio.create_task(self._work(held))
        duties = [asyncio.create_task(self._watch_lease())] if self._brief.movable else []
        if any(repo.checkpoints for repo in self._brief.repos):
            duties.append(asyncio.create_task(self._push_checkpoints()))
        try:
            await asyncio.wait([working, self._cut_short], return_when=asyncio.FIRST_COMPLETED)
            return working.result() if working.done() else self._cut_short.result()
        finally:
            for task in (working, *duties):
                task.cancel()
            await asyncio.wait([working, *duties])

    async def _work(self, held: contextlib.AsyncExitStack) -> Finished:
        masker = self._transcript.masker
        try:
            # The server frees a stopped task's slot at once, while its work is still being saved here.
            if not self._brief.spare:
                await held.enter_async_context(self._equipment.slots)
            async with within(self._settings.prepare_seconds, "prepare_timeout", "The worktree was not ready"):
                await held.enter_async_context(sealing.opened(self._brief.session_id, masker, self._equipment.machine))
                with tracing.step("prepare"):
                    workplace = await self._prepare()
            await held.enter_async_context(workplace.worktrees.ready_to_save())
            server, private = self._equipment.machine.server, workplace.launch.private
            attachments = Attachments(server, self._token, private, self._brief)
            self._conversation = Conversation(
                self._brief, workplace, self._settings, self._transcript, self._feed, attachments
            )
            files = TaskFiles(self._brief, server, self._token, attachments, self._conversation.copy_file, masker)
            with tracing.step("agent"), files.answering():
                await self._conversation.open()
                await Checks(workplace, self._settings, self._transcript).pass_with(self._conversation)
        except Parked:
            return Finished(outcome="parked")
        except Exception as error:
            return _ending_after(error)
        return Finished(outcome="completed")

    async def _prepare(self) -> Workplace:
        brief, equipment, url = self._brief, self._equipment, self._equipment.machine.server.url
        installed = await equipment.discovery.find(brief.agent.runtime)
        await equipment.sandbox.check()
        skills = await fetch_skills(equipment.machine.server, self._token, brief.skills)
        self._noting = asyncio.create_task(asyncio.to_thread(sessions.keep_last_run, brief, self._settings))
        worktrees = await prepare(brief)
        self._transcript.add(Prepared(worktree=str(worktrees.cwd)))
        for note in worktrees.notes:
            self._transcript.think(note)
        self._transcript.masker.add_env_file(worktrees.listed_variables())
        await environments.provide(
            brief, worktrees, equipment.sandbox, self._transcript.think, self._allow_list.show_refusal
        )
        env = {"AIRSIDE_URL": url, "AIRSIDE_TOKEN": self._token, "AIRSIDE_WORKSPACE": brief.workspace}
        if brief.traceparent:
            env["TRACEPARENT"] = brief.traceparent
        if self._settings.ca_file:
            env["NODE_EXTRA_CA_CERTS"] = str(self._settings.ca_file)
        board = McpServer(url=url + BOARD_TOOLS_PATH, headers={"Authorization": f"Bearer {self._token}"})
        workplace = self._workplace = await Workplace.open(
            brief, installed, worktrees, equipment.sandbox, env=env, mcp_servers={BOARD_SERVER: board}, skills=skills,
            mask=self._transcript.masker.add,
        )  # fmt: skip
        self._transcript.masker.add_env(workplace.launcher.env)
        workplace.launcher.tell = self._transcript.think
        self._allow_list.watch(workplace.launcher, sandboxed=equipment.sandbox.enabled)
        for note in workplace.notes:
            self._transcript.think(note)
        return workplace

    async def _watch_lease(self) -> None:
        """Polls, because the event loop's timers stand still while the machine sleeps."""
        while not self._equipment.link.lapsed:
            await asyncio.sleep(_LEASE_WATCH_SECONDS)
        self.give_up_if_movable()

    async def _push_checkpoints(self) -> None:
        while True:
            await asyncio.sleep(self._settings.checkpoint_seconds)
            if self._conversation and not self._equipment.link.lapsed:
                await checkpoint(self._brief.session_id)

    async def _end_processes(self) -> None:
        try:
            if self._conversation:
                await self._conversation.end(politely=not self._fenced)
        finally:
            if self._workplace:
                await self._workplace.close()

    async def _save_work(self, ending: Finished) -> Finished:
        if self._equipment.link.lapsed:
            self.give_up_if_movable()
        if self._fenced:
            ending = self._cut_short.result()
        if self._conversation:
            code = ending.failure.code if ending.failure else None
            self._equipment.discovery.note(self._brief.agent.runtime, code)
        return await save_work(self._transcript, self._header, ending, fenced=self._fenced)

    async def _note_for_takeover(self, ending: Finished) -> None:
        if self._conversation:
            branches = {delivery.repo_id: delivery.branch for delivery in ending.deliveries}
            repos = [r.model_copy(update={"branch": branches.get(r.id, r.branch)}) for r in self._brief.repos]
            latest = self._brief.model_copy(update={"resume_id": self._conversation.resume_id, "repos": repos})
            await asyncio.to_thread(sessions.keep_last_run, latest, self._settings)


def _ending_after(error: Exception) -> Finished:
    if isinstance(error, TurnFailed):
        return Finished(outcome="failed", failure=error.failure)
    if isinstance(error, AttemptFailed):
        return failed(error.code, error.message)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return failed("disk_full", "The machine's disk is full.")
    log.error("the attempt broke down", exc_info=error)
    return failed("crashed", f"The daemon met an unexpected error: {type(error).__name__}: {error}")

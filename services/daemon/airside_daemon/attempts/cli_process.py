"""One process of an agent CLI: starting it, following its events, and ending it."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence

from airside_daemon.attempts import background
from airside_daemon.attempts.clocks import Silence, within
from airside_daemon.attempts.file_reader import FileReader
from airside_daemon.attempts.questions import Questions
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.backends import events
from airside_daemon.backends.families import create_backend
from airside_daemon.backends.interface import Image, Launch
from airside_daemon.descriptors.schema import Descriptor
from airside_daemon.processes import Process
from airside_daemon.sandbox import Launcher
from airside_daemon.settings import Settings
from airside_protocol.reports import Plan, Usage

Lasting = events.Delivered | events.Conversation | Usage
"""The events that matter beyond the process that they come from."""

_UNASKED_TURN_SECONDS = 3


class CliProcess:
    def __init__(
        self,
        descriptor: Descriptor,
        launch: Launch,
        settings: Settings,
        transcript: Transcript,
        questions: Questions,
        changed: asyncio.Event,
        on_lasting: Callable[[Lasting], None],
    ) -> None:
        self.backend = create_backend(descriptor, launch, self._hear)
        self.resumed = launch.resume_id is not None
        self.silence = Silence(settings, descriptor.name)
        self.in_turn = False
        self.spoke = False
        """Whether the model has said or done anything in this turn."""
        self.result: events.Result | None = None
        self.jobs = 0
        self.jobs_wake = True
        """Whether the CLI itself tells the model when a background job ends."""
        self.job_results: list[str] = []
        """For a CLI that does not, what the model has yet to hear."""
        self.is_waiting: bool | None = None
        """The agent's reply when it was last asked whether it waits for its jobs, if it gave one."""
        self.files = FileReader()
        self.unasked_turn_until = 0.0
        """After a background job ends, the CLI may start a turn about it until then."""
        self._descriptor = descriptor
        self._has_skills = bool(launch.skills)
        self._settings = settings
        self._transcript = transcript
        self._questions = questions
        self._changed = changed
        self._on_lasting = on_lasting
        self._process: Process | None = None
        self._reading: asyncio.Task[None] | None = None
        self._opened = False
        self._asking = False
        self._did_more = False
        """Whether the turn that asks about the jobs has also had a tool's or a job's result."""
        self._untold_job = False
        """Whether a job has ended since the last tool did. The CLI passes on such news only with a tool's result."""
        self._prompting: asyncio.Task[None] | None = None
        self._turn_over = asyncio.Event()

    @property
    def gone(self) -> bool:
        return self._reading is None or self._reading.done()

    @property
    def spent(self) -> bool:
        """Whether another turn needs another process."""
        return self.gone or self._descriptor.family == "oneshot"

    async def start(self, launcher: Launcher) -> None:
        name, settings = self._descriptor.name, self._settings
        argv, env = await asyncio.to_thread(self.backend.command) if self._has_skills else self.backend.command()
        async with within(settings.handshake_seconds, "handshake_timeout", f"{name} did not answer"):
            process = self._process = await launcher.spawn(
                argv, env=env, before=self.files.before, pass_fds=self.files.pass_fds
            )
            self.files.started()
            self._reading = self.backend.attach(process.stdin, process.stdout, process.stderr)
            self._reading.add_done_callback(self._wake)
            await self.backend.handshake()
        async with within(settings.thread_seconds, "thread_timeout", f"{name} did not open its conversation"):
            await self.backend.open_thread()
        self._opened = True

    def begin_turn(self, text: str, prompt_ids: Sequence[int], images: Sequence[Image] = ()) -> None:
        """Does not wait for the CLI to read the text, so that the clocks also catch one that never does."""
        self.in_turn, self.result, self.spoke = True, None, False
        self._turn_over.clear()
        self.silence.restart()
        self._prompting = asyncio.create_task(self.backend.prompt(text, prompt_ids, images))
        self._prompting.add_done_callback(self._wake)

    def ask_about_jobs(self) -> None:
        """Begin a turn whose reply sets `is_waiting`, and does not replace the agent's answer."""
        self._asking, self._did_more, self.is_waiting = True, False, None
        self.begin_turn(background.QUESTION, ())

    async def has_only_servers(self) -> bool:
        """Tell whether every background job listens on a port, as one that never ends would."""
        assert self._process
        return await asyncio.to_thread(background.count_servers, self._process.pid) >= self.jobs

    def raise_fault(self) -> None:
        """Raises what went wrong while writing to the CLI or reading from it, if anything did."""
        for task in (self._prompting, self._reading):
            if task and task.done():
                task.result()

    def _wake(self, _: object) -> None:
        self._changed.set()

    async def end(self, *, politely: bool) -> None:
        """Politely, the CLI has a moment to drop its turn and save its conversation. Then its tree is killed."""
        if self._process is None:
            self.files.close()
            return
        if politely and self._opened and not self.gone:
            with contextlib.suppress(TimeoutError, OSError):
                async with asyncio.timeout(self._settings.interrupt_seconds):
                    if self.in_turn:
                        await self.backend.interrupt()
                        await self._turn_over.wait()
                    await self.backend.close()
                    await self._process.wait()
        await self._process.kill()
        self._process = None
        self.files.close()
        self._questions.withdraw()
        tasks = [task for task in (self._prompting, self._reading) if task]
        if self._reading:
            await asyncio.wait([self._reading], timeout=2)  # its last lines are still in the pipe
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _hear(self, event: events.Event) -> None:
        transcript = self._transcript
        match event:
            case events.ToolUse(id, tool, input):
                self.silence.tools[id] = tool
                transcript.act(tool, input)
            case events.ToolResult(id, tool, input, result):
                self.silence.tools.pop(id, None)
                self._did_more, self._untold_job = True, False
                transcript.act(tool, input, result)
            case events.Text(text) if text.strip() and not self._is_one_word_reply(text):
                transcript.say(text)
            case events.Thinking(text) if text.strip():
                transcript.think(text)
            case events.Progress() if event.text and not self._asking:
                transcript.stream(event.text)
            case Plan():
                transcript.plan(event)
            case events.Question():
                self._questions.ask(event)
            case events.Approval():
                await self._questions.seek_approval(event, self.backend)
            case events.Text() | events.Thinking() | events.Progress():
                pass
            case _:
                self._note(event)
                return
        await transcript.room()
        self.silence.broken()
        self.spoke = True
        if time.monotonic() < self.unasked_turn_until:
            self._note_unasked_turn()
        self._changed.set()

    def _is_one_word_reply(self, text: str) -> bool:
        return self._asking and background.says_waiting(text) is not None

    def _note_unasked_turn(self) -> None:
        if not self.in_turn:
            self.in_turn, self.unasked_turn_until = True, 0
            self.silence.restart()
            self._turn_over.clear()
            self._changed.set()

    def _note(self, event: events.Event) -> None:
        """For those that do not show that the agent is at work."""
        match event:
            case events.RawLines(lines):
                self._transcript.raw(lines)
            case events.Notice(text, lasting):
                self._transcript.think(text, ephemeral=not lasting)
            case events.Delivered() | events.Conversation() | Usage():
                self._on_lasting(event)
                if isinstance(event, events.Conversation) and (self.jobs or self.unasked_turn_until):
                    self._note_unasked_turn()
            case events.BackgroundJobs(count, wakes):
                if count < self.jobs and wakes:
                    self._did_more, self._untold_job = True, self.in_turn
                    self.unasked_turn_until = time.monotonic() + _UNASKED_TURN_SECONDS
                self.jobs, self.jobs_wake = count, wakes
                self._changed.set()
            case events.JobEnded(text) if self._asking or not self.in_turn:
                self.job_results.append(text)
            case events.Result():
                self._end_turn(event)

    def _end_turn(self, result: events.Result) -> None:
        answered = result.text.strip() and not (result.failure or result.interrupted or result.resume == "rejected")
        if self._asking:
            self.is_waiting = background.says_waiting(result.text)
            answered = answered and self.is_waiting is None and self._did_more
        if answered:
            self._transcript.respond(result.text)
        self.unasked_turn_until = time.monotonic() + _UNASKED_TURN_SECONDS if self._untold_job else 0
        self.in_turn, self.result, self._asking, self._untold_job = False, result, False, False
        self.silence.tools.clear()
        self._questions.withdraw()
        self._turn_over.set()
        self._changed.set()

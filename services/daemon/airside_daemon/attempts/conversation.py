"""An attempt's talk with its agent: turn after turn, through as many CLI processes as that takes."""

import asyncio
import contextlib
import dataclasses
import re
import time
from collections.abc import Sequence
from typing import IO

from airside_daemon.attempts.attachments import Attachments, Letter
from airside_daemon.attempts.cli_process import CliProcess, Lasting
from airside_daemon.attempts.job_watch import JobWatch
from airside_daemon.attempts.prompts import PromptFeed, joined
from airside_daemon.attempts.questions import Questions
from airside_daemon.attempts.transcript import Transcript, storable
from airside_daemon.attempts.workplace import Workplace
from airside_daemon.backends import events
from airside_daemon.backends.interface import ResumeRejected
from airside_daemon.settings import Settings
from airside_protocol.briefs import Brief, Prompt
from airside_protocol.failures import AttemptFailed
from airside_protocol.reports import Failure, Resumable, Usage

_TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_ABOUT_IMAGES = re.compile(r"image|vision|multi.?modal|too large|\b413\b", re.I)


class Parked(Exception):
    """A question has waited long enough to give up the slot."""


class ImagesRefused(Exception):
    """A turn failed over its images, which would fail every later turn of that conversation too."""


class TurnFailed(AttemptFailed):
    """Keeps all that the CLI said about a failure, such as when its quota resets."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.code, failure.message)
        self.failure = failure


class Conversation:
    def __init__(
        self,
        brief: Brief,
        workplace: Workplace,
        settings: Settings,
        transcript: Transcript,
        feed: PromptFeed,
        attachments: Attachments,
    ) -> None:
        self.resume_id = brief.resume_id
        self._brief = brief
        self._workplace = workplace
        self._settings = settings
        self._transcript = transcript
        self._feed = feed
        self._attachments = attachments
        self._questions = Questions(transcript)
        self._changed = asyncio.Event()
        self._cli: CliProcess | None = None
        self._said: list[str] = []
        self._handed: dict[int, Letter] = {}
        """The prompts given to the running turn, which the server lists until the CLI confirms them."""
        self._steered: dict[int, str] = {}
        """The texts of those that joined it on its way, which a fresh conversation must be told again."""
        self._has_images = False
        """Whether the running turn was given any."""
        self._usages: list[Usage | None] = []

    async def open(self) -> None:
        """Gives the agent the task's prompts, and returns when it has nothing more to do."""
        prompts = {prompt.id: prompt for prompt in self._brief.prompts}
        if self._feed.nudged.is_set():
            prompts |= {prompt.id: prompt for prompt in await self._fetch()}
        first = list(prompts.values())
        await self.say(joined(first) or "Carry on with the task.", first)

    async def say(self, text: str, prompts: Sequence[Prompt] = ()) -> None:
        while True:
            self._questions.keep_verdicts(list(prompts))
            await self._take_turn(text, [prompt.id for prompt in prompts])
            if not (prompts := await self._rest()):
                return
            text = joined(prompts)
            if all(prompt.kind != "answer" for prompt in prompts):
                self._transcript.keep_response()

    async def end(self, *, politely: bool = True) -> None:
        if self._cli:
            await self._cli.end(politely=politely)

    def copy_file(self, path: str, target: IO[bytes]) -> None:
        """Copy a file that the agent can read out of its sandbox. It blocks."""
        assert self._cli
        self._cli.files.copy(path, target)

    async def _take_turn(self, text: str, prompt_ids: list[int]) -> None:
        """A conversation that cannot go on is replaced. Each cause of that can occur only once."""
        restarted = False
        while True:
            try:
                await self._try_turn(text, prompt_ids, restarted=restarted)
                break
            except (ResumeRejected, ImagesRefused) as cause:
                await self.end(politely=isinstance(cause, ImagesRefused))
                self._set_resume_id(None)
                self._cli, restarted = None, True
                text, prompt_ids = "\n\n".join([text, *self._steered.values()]), [*prompt_ids, *self._steered]
        self._attachments.turn_succeeded()
        self._said += [text, *self._steered.values()]
        self._feed.mark_delivered(prompt_ids)

    async def _try_turn(self, text: str, prompt_ids: list[int], *, restarted: bool) -> None:
        self._steered.clear()
        if self._cli is None or self._cli.spent:
            text = await self._start_cli(text, restarted)
        assert self._cli
        letter = await self._attachments.enclose(text, with_images=self._cli.backend.takes_images)
        self._transcript.given(letter.text)
        self._handed, self._has_images = dict.fromkeys(prompt_ids, letter), bool(letter.images)
        self._cli.begin_turn(letter.text, prompt_ids, letter.images)
        await self._follow_turn(self._cli, letter)

    async def _start_cli(self, text: str, restarted: bool) -> str:
        """Returns the text with what a new process must be told first."""
        brief, workplace = self._brief, self._workplace
        await self.end()
        launch = dataclasses.replace(workplace.launch, resume_id=self.resume_id)
        if not self._usages and launch.instructions:
            self._transcript.given(launch.instructions)
        self._usages.append(None)
        self._cli = CliProcess(
            workplace.descriptor, launch, self._settings, self._transcript, self._questions, self._changed, self._record
        )
        if self.resume_id is None and (restarted or brief.summary):
            self._transcript.think("The earlier conversation cannot be resumed, so I start afresh from a summary.")
        await self._cli.start(workplace.launcher)
        if self.resume_id is None:
            self._attachments.start_afresh()
            parts = [brief.context, brief.summary, workplace.guidance, *self._said]
        else:
            parts = [] if self._said else [brief.context if brief.repeat_context else "", workplace.guidance]
        return "\n\n".join(part for part in [*parts, text] if part)

    async def _follow_turn(self, cli: CliProcess, letter: Letter | None = None) -> None:
        """Follow a turn to its end. One that the CLI started by itself has no `letter`, and is never tried again."""
        listening = asyncio.create_task(self._listen(cli))
        listening.add_done_callback(lambda _: self._changed.set())
        try:
            await self._watch_clocks(cli, listening)
        finally:
            listening.cancel()
            if letter and cli.spoke:
                self._attachments.arrived(letter)
            self._attachments.recall()
            self._handed.clear()
        assert cli.result
        result = cli.result
        refused, self._has_images = self._refuses_images(cli), False
        if result.resume == "rejected" and letter and cli.resumed:
            raise ResumeRejected
        if refused and letter:
            self._attachments.shows_images = False
            self._transcript.think("The model may not take images, so I try again with them only as files.")
            raise ImagesRefused
        if refused or result.resume == "rejected" or (result.failure and result.failure.code == "context_full"):
            self._set_resume_id(None)
        if result.failure:
            raise TurnFailed(result.failure)
        if result.interrupted:
            raise AttemptFailed("agent_error", f"{self._workplace.descriptor.name} broke off its turn.")

    def _refuses_images(self, cli: CliProcess) -> bool:
        """Tell whether a turn with images failed as it would with a model that takes only text."""
        failure = cli.result and cli.result.failure
        if not (self._has_images and failure and failure.code in ("agent_error", "context_full")):
            return False
        return not cli.spoke or _ABOUT_IMAGES.search(failure.message) is not None

    async def _watch_clocks(self, cli: CliProcess, listening: asyncio.Task[None]) -> None:
        while cli.in_turn:
            cli.raise_fault()
            if listening.done():
                listening.result()
            if cli.gone:
                raise AttemptFailed("crashed", f"{self._workplace.descriptor.name} exited in mid-turn.")
            ending: Exception
            if (since := self._questions.waiting_since) is not None:
                deadline, ending = since + self._settings.park_seconds, Parked()
            else:
                deadline, ending = cli.silence.limit()
            if time.monotonic() >= deadline:
                raise ending
            await self._wait(deadline)

    async def _wait(self, deadline: float) -> None:
        self._changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(deadline - time.monotonic()):
                await self._changed.wait()

    def nudge(self) -> None:
        self._changed.set()

    async def _listen(self, cli: CliProcess) -> None:
        """Passes answers and comments into the running turn."""
        while True:
            await self._feed.nudged.wait()
            for prompt in await self._fetch():
                if prompt.id not in self._handed:
                    await self._pass_on(prompt, cli)

    async def _fetch(self) -> list[Prompt]:
        prompts = await self._feed.fetch()
        self._attachments.learn(attachment for prompt in prompts for attachment in prompt.attachments)
        return prompts

    async def _pass_on(self, prompt: Prompt, cli: CliProcess) -> None:
        if self._questions.waiting_since is not None:
            cli.silence.restart()
        await self._attachments.fetch()
        answer = self._attachments.with_local_links(prompt.answer or prompt.text)
        # A CLI takes an answer as bare text, so one that links to a file is also steered in, with its images.
        has_files = answer != (prompt.answer or prompt.text)
        steered = bool(prompt.question and has_files) and await self._steer(prompt, cli)
        if await self._questions.settle(prompt.model_copy(update={"answer": answer}), cli.backend):
            self._transcript.given(answer)
            self._feed.mark_delivered([prompt.id])
        elif not steered:
            await self._steer(prompt, cli)
        self._changed.set()

    async def _steer(self, prompt: Prompt, cli: CliProcess) -> bool:
        if not self._workplace.descriptor.steerable:
            return False
        letter = await self._attachments.enclose(prompt.text, with_images=cli.backend.takes_images)
        if steered := await cli.backend.steer(letter.text, [prompt.id], letter.images):
            self._questions.keep_verdicts([prompt])
            self._handed[prompt.id], self._steered[prompt.id] = letter, prompt.text
            self._has_images |= bool(letter.images)
            self._transcript.given(letter.text)
        return steered

    async def _rest(self) -> list[Prompt]:
        """Between turns: waits for an answer or for background jobs. Returns the prompts of the next turn, if any."""
        cli, feed, since = self._cli, self._feed, time.monotonic()
        assert cli
        prompts = await self._fetch()
        # A CLI that cannot be steered hears of comments in the session's next task.
        if prompts and (self._workplace.descriptor.steerable or any(prompt.question for prompt in prompts)):
            return prompts
        jobs = JobWatch(cli, self._transcript, give_up_at=since + self._settings.background_seconds)
        while True:
            if cli.in_turn:
                try:
                    await self._follow_turn(cli)
                except AttemptFailed:
                    if jobs.is_confirming:
                        return []
                    raise
                jobs.turn_ended()
                feed.nudged.set()
            if feed.nudged.is_set() and (prompts := await self._fetch()):
                return prompts
            deadline = since + self._settings.park_seconds if feed.awaiting_answer else await jobs.look()
            if cli.in_turn or feed.nudged.is_set():
                continue
            if deadline is None:
                return []
            if feed.awaiting_answer and time.monotonic() >= deadline:
                raise Parked
            await self._wait(deadline)

    def _record(self, event: Lasting) -> None:
        if isinstance(event, events.Delivered):
            self._feed.mark_delivered(event.prompt_ids)
            for letter in filter(None, map(self._handed.get, event.prompt_ids)):
                self._attachments.arrived(letter)
        elif isinstance(event, events.Conversation):
            self._set_resume_id(storable(event.resume_id))
        else:
            self._usages[-1] = event
            self._transcript.add(_total([usage for usage in self._usages if usage]))

    def _set_resume_id(self, resume_id: str | None) -> None:
        if resume_id != self.resume_id:
            self.resume_id = resume_id
            self._transcript.add(Resumable(resume_id=resume_id))


def _total(usages: list[Usage]) -> Usage:
    """The cost is unknown if that of any process which used tokens is."""
    counts = {name: sum(getattr(usage, name) for usage in usages) for name in _TOKEN_COUNTS}
    costs = [usage.cost_ticks for usage in usages if usage.cost_ticks or usage.input_tokens or usage.output_tokens]
    known = [cost for cost in costs if cost is not None]
    cost = sum(known) if costs and len(known) == len(costs) else None
    return usages[-1].model_copy(update=counts | {"cost_ticks": cost})

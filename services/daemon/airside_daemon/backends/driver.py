"""What all families share: the course of a turn, open questions and the outcome of a resume."""

import contextlib
import time
import uuid
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from airside_daemon.backends import events
from airside_daemon.backends.files import Memory, copy_skills, has_room, mcp_settings, plant_skills, write_file
from airside_daemon.backends.interface import Command, Emit, Image, Launch, ResumeRejected
from airside_daemon.backends.lines import Json, shallow
from airside_daemon.backends.pipes import MALFORMED, MESSAGE_CHARACTERS, CliError, Pipes
from airside_daemon.backends.usage import Meter, Spent
from airside_daemon.descriptors.schema import Descriptor, fill
from airside_protocol.failures import AttemptFailed, FailureCode
from airside_protocol.limits import BODY_BYTES
from airside_protocol.reports import Failure

_PROGRESS_SECONDS = 1 / 3
_FAILED_RESUMES = 2


Questions = list[tuple[str, list[str]]]
"""Each question with its options."""


def questions_of(questions: list[Json]) -> Questions:
    """Reads the form of question that the CLIs' asking tools share."""
    return [(each["question"], [option["label"] for option in each.get("options") or []]) for each in questions]


class Driver(Pipes):
    """A family adds its protocol."""

    takes_images = True

    def __init__(self, descriptor: Descriptor, launch: Launch, emit: Emit) -> None:
        super().__init__(emit)
        self.descriptor = descriptor
        self.launch = launch
        self.instructions = launch.instructions
        self.files = launch.private / "cli"
        self.memory = Memory.load(self.files / "conversation.json", launch.resume_id)
        self.meter = Meter(launch.model)
        self.in_turn = False
        self.interrupted = False
        self.response = ""
        self.resets_at: datetime | None = None
        self.undelivered: dict[str, list[int]] = {}
        self.tools: dict[str, tuple[str, Any]] = {}
        self._questions: dict[str, Callable[[str], bool]] = {}
        self._approvals: dict[str, Callable[[bool], None]] = {}
        self._passage: list[str] = []
        self._passage_size = 0
        self._passage_kind: type[events.Text | events.Thinking] = events.Text
        self._progress_at = 0.0
        self._prompt_key = ""
        self._model_spoke = False

    # What a family provides

    def arguments(self) -> list[str]:
        return []

    def offer_skills(self, folder: Path) -> list[str]:
        """Points the CLI at skills that lie outside the worktree, and gives any arguments that this takes."""
        listing = "\n".join(f"- {folder / skill.name / 'SKILL.md'}" for skill in self.launch.skills)
        self.instructions += f"\n\nRead any of these skills that may bear on the work:\n{listing}"
        return []

    async def greet(self) -> None:
        """The protocol's handshake."""

    async def open(self) -> None:
        """Starts or resumes the conversation, where arguments have not."""

    async def survey(self) -> list[str]:
        """After the handshake, the models on offer. Raises `CliError` if the CLI is signed out."""
        return []

    @abstractmethod
    def start_turn(self, key: str, text: str, images: Sequence[Image]) -> None: ...

    def add_to_turn(self, key: str, text: str, images: Sequence[Image]) -> bool:
        return False

    @abstractmethod
    def cancel_turn(self) -> None: ...

    # The interface

    def command(self) -> Command:
        descriptor, launch = self.descriptor, self.launch
        if launch.approval == "ask" and not descriptor.converses:
            raise AttemptFailed(
                "agent_error", f"{descriptor.name} cannot ask before it uses a tool, as this agent must."
            )
        skill_arguments = []
        if descriptor.skills and has_room(launch.folder, descriptor.skills):
            plant_skills(launch.skills, launch.folder / descriptor.skills)
        elif launch.skills:
            skill_arguments = self.offer_skills(copy_skills(launch.skills, self.files / "plugin" / "skills"))
        argv = [
            str(launch.executable),
            *descriptor.args,
            *self.arguments(),
            *skill_arguments,
            *fill(descriptor.model_args, "model", launch.model),
            *fill(descriptor.effort_args, "effort", launch.effort),
            *fill(descriptor.resume_args, "resume_id", launch.resume_id),
        ]
        if descriptor.mcp_args:
            servers = self.write("mcp.json", {"mcpServers": mcp_settings(launch.mcp_servers)})
            argv += fill(descriptor.mcp_args, "file", str(servers))
        asking = descriptor.ask_env if launch.approval == "ask" else {}
        return Command([*argv, *launch.args], {**descriptor.env, **launch.env, **asking})

    async def handshake(self) -> None:
        if self.launch.resume_id and not self.descriptor.resume_rejected:
            raise ResumeRejected(f"{self.descriptor.name} does not tell whether it has resumed a conversation.")
        await self._step(self.greet)

    async def open_thread(self) -> None:
        await self._step(self.open)

    async def prompt(self, text: str, prompt_ids: Sequence[int] = (), images: Sequence[Image] = ()) -> None:
        key = self._prompt_key = str(uuid.uuid4())
        self.in_turn, self.interrupted, self.response = True, False, ""
        self.undelivered = {key: list(prompt_ids)}
        if self.exit:
            self.finish(self.exit)
        else:
            self.start_turn(key, text, images)
        await self.flush()

    async def steer(self, text: str, prompt_ids: Sequence[int] = (), images: Sequence[Image] = ()) -> bool:
        key = str(uuid.uuid4())
        if not (
            self.descriptor.steerable and self.in_turn and not self.interrupted and self.add_to_turn(key, text, images)
        ):
            return False
        self.undelivered[key] = list(prompt_ids)
        return True

    async def answer(self, key: str, text: str) -> bool:
        waiting = self._questions.pop(key, None)
        taken = waiting is not None and waiting(text)
        await self.flush()
        return taken

    async def decide(self, key: str, allowed: bool) -> bool:
        if waiting := self._approvals.pop(key, None):
            waiting(allowed)
        return waiting is not None

    async def interrupt(self) -> None:
        self._questions.clear()
        self._approvals.clear()
        if self.in_turn:
            self.interrupted = True
            self.cancel_turn()

    # Files

    def write(self, name: str, content: str | Json) -> Path:
        return write_file(self.files / name, content.encode() if isinstance(content, str) else orjson.dumps(content))

    # Telling what happens

    def model_spoke(self) -> None:
        """The model has taken the conversation, so its prompt arrived, whether or not the CLI says so."""
        self.deliver(self._prompt_key)
        self._model_spoke = True

    def deliver(self, key: object) -> None:
        if prompt_ids := self.undelivered.get(str(key)):
            self.emit(events.Delivered(prompt_ids))
        self.undelivered.pop(str(key), None)

    def opened(self, resume_id: str) -> None:
        self.emit(events.Conversation(resume_id))
        if resume_id != self.memory.resume_id:
            self.memory.resume_id = resume_id
            self.remember()

    def remember(self) -> None:
        with contextlib.suppress(OSError):  # a full disk must not hide the turn's own result
            self.write("conversation.json", self.memory.model_dump_json())

    def spend(self, spent: Spent) -> None:
        if any(spent):
            self.meter.add(spent)
            self.emit(self.meter.report())

    def growth_of(self, totals: Spent) -> Spent:
        """For totals that run over the whole conversation, across resumes too."""
        if not any(totals):
            return totals
        growth, self.memory.totals = totals.since(self.memory.totals), totals
        self.remember()
        return growth

    def stream(self, kind: type[events.Text | events.Thinking], fragment: str) -> None:
        """Gathers a passage until something else begins."""
        if kind is not self._passage_kind or self._passage_size > BODY_BYTES:
            self.end_passage()
        self._passage_kind = kind
        self._passage.append(str(fragment))
        self._passage_size += len(self._passage[-1])
        self.progress()

    def progress(self) -> None:
        if (now := time.monotonic()) - self._progress_at >= _PROGRESS_SECONDS:
            self._progress_at = now
            self.emit(events.Progress("".join(self._passage)))

    def end_passage(self) -> None:
        self.say(self._passage_kind, "".join(self._passage))

    def say(self, kind: type[events.Text | events.Thinking], text: str) -> None:
        """Tells a whole passage, in place of its fragments."""
        self._passage, self._passage_size = [], 0
        if text := text.strip():
            self.emit(kind(text))
            if kind is events.Text:
                self.response = text

    def use_tool(self, call_id: str, tool: str, tool_input: Any) -> None:
        self.end_passage()
        self.model_spoke()
        use = events.ToolUse(call_id, tool, shallow(tool_input))
        if call_id not in self.tools:
            self.emit(use)
        self.tools[call_id] = use.tool, use.input

    def end_tool(self, call_id: str, result: str, failed: object = False) -> None:
        if call := self.tools.pop(call_id, None):
            self.emit(events.ToolResult(call_id, *call, result, bool(failed)))

    def hook_failed(self, name: str, output: str) -> None:
        """Say so in a line that lasts, since a guard that crashes lets through what it should have stopped."""
        self.emit(events.Notice(f"The hook {name} failed: {output.strip()[-MESSAGE_CHARACTERS:]}", lasting=True))

    def ask(self, questions: Questions, answered: Callable[[list[str]], None], *, options_only: bool = False) -> None:
        """Puts each question once the one before has its answer."""
        remaining = deque(events.Question(str(uuid.uuid4()), text, options) for text, options in questions)
        answers: list[str] = []

        def proceed() -> None:
            if not remaining:
                return answered(answers)
            self._questions[remaining[0].key] = take
            return self.emit(remaining[0])

        def take(answer: str) -> bool:
            options = remaining.popleft().options
            answers.append(answer)
            proceed()
            return not (options_only and options) or answer in options

        self.end_passage()
        proceed()

    def approve(self, tool: str, tool_input: Any, decided: Callable[[bool], None], *, board: bool = False) -> None:
        if self.launch.approval == "auto" or board:
            return decided(True)
        approval = events.Approval(str(uuid.uuid4()), tool, shallow(tool_input))
        self._approvals[approval.key] = decided
        return self.emit(approval)

    def finish(self, error: CliError | None = None) -> None:
        """Ends the turn."""
        if not self.in_turn:
            return
        self.end_passage()
        self.in_turn = False
        failure = None
        resume: events.ResumeOutcome = "resumed" if self.launch.resume_id else "fresh"
        if error and not self.interrupted:
            failure = self._failure(error)
            if self.launch.resume_id and (failure.code == "context_full" or not self._model_spoke):
                resume = self._resume_outcome(error, reached_model=not error.exited)
            if resume == "unavailable":
                failure.code = "resume_unavailable"
        elif not self.interrupted:
            self.model_spoke()
        if self._model_spoke and self.memory.failed_resumes:
            self.memory.failed_resumes = 0
            self.remember()
        for call_id in list(self.tools):
            self.end_tool(call_id, "The turn ended before the tool did.", failed=True)
        self._questions.clear()
        self._approvals.clear()
        self.emit(events.Result("" if failure else self.response, failure, self.interrupted, resume))

    # Failures

    def output_ended(self, error: CliError) -> None:
        super().output_ended(error)
        self.finish(error)

    def _failure(self, error: CliError) -> Failure:
        code: FailureCode = error.cause or ("crashed" if error.exited else "agent_error")
        if error.exited and self._model_spoke and code == "signed_out":  # some server's complaint, not the provider's
            code = "crashed"
        words = " ".join(str(error)[-MESSAGE_CHARACTERS:].split()) or "it gave no reason."
        what = "exited" if error.exited else "failed"
        retry_at = self.resets_at if code == "quota_exhausted" else None
        return Failure(code=code, message=f"{self.descriptor.name} {what}: {words}", retry_at=retry_at)

    def _resume_outcome(self, error: CliError, *, reached_model: bool = False) -> events.ResumeOutcome:
        """Words that nobody knows also retire a conversation: if the model refuses it, or if it fails twice."""
        pattern = self.descriptor.resume_rejected
        if error.cause == "context_full" or (not error.cause and pattern and pattern.search(str(error))):
            return "rejected"
        if error.cause:
            return "resumed"
        self.memory.failed_resumes += 1
        self.remember()
        return "rejected" if reached_model or self.memory.failed_resumes >= _FAILED_RESUMES else "unavailable"

    async def _step(self, step: Callable[[], Any]) -> None:
        try:
            await step()
        except (CliError, *MALFORMED) as raised:
            error = raised if isinstance(raised, CliError) else CliError(f"its reply made no sense ({raised!r}).")
            failure = self._failure(error)
            resume = self._resume_outcome(error) if self.launch.resume_id else "fresh"
            if resume == "rejected":
                raise ResumeRejected(failure.message) from None
            code = "resume_unavailable" if resume == "unavailable" else failure.code
            raise AttemptFailed(code, failure.message) from None
        await self.flush()

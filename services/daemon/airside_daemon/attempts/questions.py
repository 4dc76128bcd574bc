"""A CLI's questions and requests for approval, shown as elicitations and matched with their answers."""

import json
import os
import time
from collections import deque
from typing import NamedTuple

from airside_daemon.attempts.transcript import Transcript
from airside_daemon.backends.events import Approval, Question
from airside_daemon.backends.interface import Backend
from airside_protocol.briefs import Prompt
from airside_protocol.digests import digest
from airside_protocol.limits import KIB
from airside_protocol.reports import Activity

_OPTIONS = 50


class _Open(NamedTuple):
    event: Question | Approval
    activity: Activity


def _fingerprint(approval: Approval) -> str:
    """Of the whole call, since members see its input masked and cut."""
    return digest(json.dumps([approval.tool, approval.input], sort_keys=True, default=str))[:32]


class Questions:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self.waiting_since: float | None = None
        self._open: deque[_Open] = deque()
        """A session has one open elicitation at most, so only the first of these is shown."""
        self._verdicts: dict[str, bool] = {}

    def keep_verdicts(self, prompts: list[Prompt]) -> None:
        """A verdict given while the task was parked answers the same call when the agent makes it again, once."""
        for prompt in prompts:
            if prompt.approval and prompt.question:
                self._verdicts[prompt.question.partition(".")[0]] = prompt.approval.allowed

    def ask(self, question: Question) -> None:
        shown = self._transcript.shown
        options = [shown(option, KIB) for option in question.options[:_OPTIONS]] or None
        signal = "select" if options else None
        activity = Activity(type="elicitation", body=shown(question.text), signal=signal, options=options)
        self._put("question", question, activity)

    async def seek_approval(self, approval: Approval, backend: Backend) -> None:
        fingerprint = _fingerprint(approval)
        if fingerprint in self._verdicts:
            await backend.decide(approval.key, self._verdicts.pop(fingerprint))
            return
        tool, input = self._transcript.shown(approval.tool, KIB), self._transcript.shown_input(approval.input)
        activity = Activity(type="elicitation", body=f"May I use {tool}?", signal="approval", tool=tool, input=input)
        self._put(fingerprint, approval, activity)

    def _put(self, prefix: str, event: Question | Approval, activity: Activity) -> None:
        activity.key = f"{prefix}.{os.urandom(8).hex()}"
        self._open.append(_Open(event, activity))
        if len(self._open) == 1:
            self._show_first()

    def _show_first(self) -> None:
        self.waiting_since = time.monotonic() if self._open else None
        if self._open:
            self._transcript.add(self._open[0].activity)

    async def settle(self, prompt: Prompt, backend: Backend) -> bool:
        """Hands an answer to the CLI if it waits for it. False if the prompt has yet to reach the agent."""
        if not self._open or prompt.question != self._open[0].activity.key:
            return False
        event = self._open.popleft().event
        self._show_first()
        if isinstance(event, Question):
            return await backend.answer(event.key, prompt.answer or prompt.text)
        # Words in place of a verdict refuse the call, and then reach the agent as any comment does.
        decided = await backend.decide(event.key, bool(prompt.approval and prompt.approval.allowed))
        return decided and prompt.approval is not None

    def withdraw(self) -> None:
        self._open.clear()
        self.waiting_since = None

"""The prompts that reach a session while its attempt is at work."""

import asyncio
import contextlib
from collections.abc import Iterable

from airside_daemon.attempts.allow_list import AllowList
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.connection import Refused
from airside_daemon.link import Link
from airside_protocol.briefs import AskPrompts, Prompt, Prompts
from airside_protocol.reports import Delivered
from airside_protocol.wire import AttemptId


def joined(prompts: Iterable[Prompt]) -> str:
    return "\n\n".join(prompt.text for prompt in prompts)


class PromptFeed:
    def __init__(
        self, link: Link, attempt: AttemptId, transcript: Transcript, allow_list: AllowList, patience: float
    ) -> None:
        self.nudged = asyncio.Event()
        """The server says that there is a prompt to fetch."""
        self.awaiting_answer = False
        self._link = link
        self._attempt = attempt
        self._transcript = transcript
        self._allow_list = allow_list
        self._patience = patience
        self._delivered: set[int] = set()

    async def fetch(self) -> list[Prompt]:
        """The prompts that the agent lacks. A daemon that is cut off works on without them."""
        self.nudged.clear()
        if not self._link.usable:
            return []
        with contextlib.suppress(TimeoutError, Refused):
            async with asyncio.timeout(self._patience):
                reply = await self._link.request(
                    "prompts",
                    lambda secret: AskPrompts(
                        secret=secret,
                        task_id=self._attempt.task_id,
                        attempt=self._attempt.attempt,
                        restricted=self._allow_list.hosts is not None,
                    ),
                )
            prompts = Prompts.model_validate_json(reply)
            self._allow_list.follow(prompts)
            self.awaiting_answer = prompts.awaiting_answer
            return [prompt for prompt in prompts.pending if prompt.id not in self._delivered]
        return []

    def mark_delivered(self, prompt_ids: Iterable[int]) -> None:
        if new := sorted(set(prompt_ids) - self._delivered):
            self._delivered.update(new)
            self._transcript.add(Delivered(prompt_ids=new))

"""Decides, between turns, how long an agent's background jobs keep its task open."""

import time

from airside_daemon.attempts import background
from airside_daemon.attempts.cli_process import CliProcess
from airside_daemon.attempts.transcript import Transcript

_PATIENCE_SECONDS = 30
"""Most tests end within this, and then no model call is spent on asking about them."""
_LOOK_SECONDS = 0.5


class JobWatch:
    def __init__(self, cli: CliProcess, transcript: Transcript, give_up_at: float) -> None:
        self._cli = cli
        self._transcript = transcript
        self._give_up_at = give_up_at
        self._ask_at = time.monotonic() + _PATIENCE_SECONDS
        self._presumed_waiting = True
        """What is believed if the agent's reply is unclear."""
        self._asking = self._asked = False

    @property
    def is_confirming(self) -> bool:
        """Whether the running turn only asks an agent that seems to have finished, so its failure spoils nothing."""
        return self._asking and not self._presumed_waiting

    def turn_ended(self) -> None:
        """A turn of any other kind may have changed the agent's mind, so it will be asked again."""
        self._asked, self._asking = self._asking, False
        self._ask_at = time.monotonic() + _PATIENCE_SECONDS

    async def look(self) -> float | None:
        """Begin a turn if one is called for. Return when to look again, or None if the agent is done."""
        cli, now = self._cli, time.monotonic()
        if cli.gone:
            return None
        if cli.in_turn or now < cli.unasked_turn_until:
            return cli.unasked_turn_until
        if cli.job_results and self._waits():
            self._transcript.given(results := "\n\n".join(cli.job_results))
            cli.job_results.clear()
            cli.begin_turn(results, ())
        elif cli.jobs and now >= self._give_up_at:
            self._transcript.think("My background jobs did not finish in time, and are being ended.")
        elif not (cli.jobs or cli.job_results):
            pass
        elif not self._asked:
            return await self._ask_when_due()
        elif self._waits():
            return min(self._give_up_at, now + _PATIENCE_SECONDS)
        elif cli.jobs:
            self._transcript.think("I have finished, so my background jobs are being ended.")
        return None

    def _waits(self) -> bool:
        said = self._cli.is_waiting
        return self._asked and (self._presumed_waiting if said is None else said)

    async def _ask_when_due(self) -> float:
        """Ask at once where the agent has probably finished: it left only servers, or expects no waking."""
        cli = self._cli
        self._presumed_waiting = cli.jobs_wake and not await cli.has_only_servers()
        changed = cli.in_turn or cli.unasked_turn_until > time.monotonic()
        if not changed and (not self._presumed_waiting or time.monotonic() >= self._ask_at):
            self._asking = True
            self._transcript.given(background.QUESTION)
            cli.ask_about_jobs()
        return min(self._give_up_at, time.monotonic() + _LOOK_SECONDS)

"""A repository's check commands, run in the sandbox once the agent says that it is done."""

import asyncio

from airside_daemon.attempts.clocks import spoken
from airside_daemon.attempts.conversation import Conversation
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.attempts.workplace import Workplace
from airside_daemon.settings import Settings
from airside_daemon.worktrees import Worktree
from airside_protocol.failures import AttemptFailed
from airside_protocol.limits import KIB, SHOWN_BYTES
from airside_protocol.reports import Check

_TIMED_OUT = 124
_FEEDBACK_CHARACTERS = 16 * KIB


class Checks:
    def __init__(self, workplace: Workplace, settings: Settings, transcript: Transcript) -> None:
        self._workplace = workplace
        self._settings = settings
        self._transcript = transcript

    async def pass_with(self, conversation: Conversation) -> None:
        """Sends failures back to the agent until the checks pass, or fails once the rounds are used up."""
        worktrees, rounds = self._workplace.worktrees, self._settings.check_rounds
        if not any(tree.repo.checks and not tree.repo.skips_checks for tree in worktrees.trees):
            return
        for round in range(1, rounds + 1):
            await conversation.end()  # an overlay may be mounted by one sandbox at a time
            trees = await worktrees.with_work()
            checks = [await self._run(tree, command, round) for tree in trees for command in tree.repo.checks]
            if not (failed := [check for check in checks if check.exit_code]):
                return
            if round < rounds:
                await conversation.say(_feedback(failed, {tree.repo.id: tree.repo.name for tree in trees}))
        commands = ", ".join(f"`{check.command}`" for check in failed)
        raise AttemptFailed("checks_failed", f"After {rounds} rounds, these checks still fail: {commands}.")

    async def _run(self, tree: Worktree, command: str, round: int) -> Check:
        transcript, limit = self._transcript, self._settings.check_seconds
        transcript.act("check", {"command": command})
        try:
            async with asyncio.timeout(limit):
                outcome = await self._workplace.launcher.shell(command, cwd=tree.cwd)
            exit_code, output, seconds = outcome.exit_code, outcome.output, outcome.seconds
        except TimeoutError:
            exit_code, output, seconds = _TIMED_OUT, f"The check did not finish within {spoken(limit)}.", limit
        check = Check(
            repo_id=tree.repo.id,
            round=round,
            command=command,
            exit_code=exit_code,
            seconds=seconds,
            output=transcript.shown(output, 4 * SHOWN_BYTES),  # already its tail, which is what matters
        )
        transcript.add(check)
        verdict = f"Failed with exit code {exit_code}." if exit_code else "Passed."
        transcript.act("check", {"command": command}, f"{verdict}\n{check.output[-_FEEDBACK_CHARACTERS:]}".strip())
        return check


def _feedback(failed: list[Check], repo_names: dict[str, str]) -> str:
    parts = ["These checks failed. Fix what they found without weakening them; they run again when you finish."]
    for check in failed:
        quoted = "\n".join(f"> {line}" for line in check.output[-_FEEDBACK_CHARACTERS:].splitlines())
        parts.append(f"`{check.command}` in {repo_names[check.repo_id]} exited with {check.exit_code}:\n{quoted}")
    return "\n\n".join(parts)

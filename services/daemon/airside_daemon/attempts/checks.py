"""A repository's check commands, run in the sandbox once the agent says that it is done."""

import asyncio

from airside_daemon.attempts.clocks import spoken
from airside_daemon.attempts.conversation import Conversation
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.attempts.workplace import Workplace
from airside_daemon.settings import Settings
from airside_daemon.worktrees import Worktree
from airside_daemon.worktrees.check_runs import check_run
from airside_daemon.worktrees.git import listed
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
        rounds = self._settings.check_rounds
        trees = [tree for tree in self._workplace.worktrees.trees if tree.repo.checks and not tree.repo.skips_checks]
        for round in range(1, rounds + 1):
            if trees:
                await conversation.end()  # an overlay may be mounted by one sandbox at a time
            undone: list[str] = []
            checks = [check for tree in trees for check in await self._run_all(tree, round, undone)]
            if not (failed := [check for check in checks if check.exit_code]):
                return
            if round < rounds:
                await conversation.say(_feedback(failed, {tree.repo.id: tree.repo.name for tree in trees}, undone))
        commands = ", ".join(f"`{check.command}`" for check in failed)
        raise AttemptFailed("checks_failed", f"After {rounds} rounds, these checks still fail: {commands}.")

    async def _run_all(self, tree: Worktree, round: int, undone: list[str]) -> list[Check]:
        """Run a repository's checks if the agent changed it. Add to `undone` the files that had to be put back."""
        async with check_run(self._workplace.worktrees.folder, tree.record) as run:
            checks = [await self._run(tree, command, round) for command in tree.repo.checks if run.has_work]
        for note in run.notes:
            self._transcript.think(note)
        if run.undone:
            self._transcript.think(_undone(run.undone))
        undone += run.undone
        return checks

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


def _undone(paths: list[str]) -> str:
    return f"The checks changed {listed(paths)}. That was undone, since only the agent's own work is delivered."


def _feedback(failed: list[Check], repo_names: dict[str, str], undone: list[str]) -> str:
    parts = ["These checks failed. Fix what they found without weakening them; they run again when you finish."]
    for check in failed:
        quoted = "\n".join(f"> {line}" for line in check.output[-_FEEDBACK_CHARACTERS:].splitlines())
        parts.append(f"`{check.command}` in {repo_names[check.repo_id]} exited with {check.exit_code}:\n{quoted}")
    if undone:
        parts.append(f"{_undone(undone)} Make those changes yourself if they belong to it.")
    return "\n\n".join(parts)

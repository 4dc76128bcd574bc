"""Warm environments: what a repository's setup makes, built once and shared by its sessions."""

from collections.abc import Callable

from airside_daemon.sandbox import Sandbox
from airside_daemon.worktrees import Worktrees
from airside_protocol.briefs import Brief
from airside_protocol.failures import AttemptFailed

_SETUP_OUTPUT_CHARACTERS = 4000


async def provide(brief: Brief, worktrees: Worktrees, sandbox: Sandbox, tell: Callable[[str], None]) -> None:
    """Give each worktree what its setup makes. `tell` takes a sentence for the session."""
    for tree in worktrees.trees:
        command = tree.repo.setup
        if command and command != tree.record.set_up:
            launcher = sandbox.launcher(worktrees, brief)
            try:
                outcome = await launcher.shell(command, cwd=tree.cwd)
            finally:
                await launcher.close()
            if outcome.exit_code:
                raise AttemptFailed(
                    "setup_failed",
                    f"The setup command of {tree.repo.name} exited with {outcome.exit_code}:\n"
                    + outcome.output[-_SETUP_OUTPUT_CHARACTERS:],
                )
            tree.record.set_up = command
            worktrees.folder.save(tree.record)

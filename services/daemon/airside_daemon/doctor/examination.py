"""Runs a repository's setup and checks in a sandbox, as they would run for an agent."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass

from airside_daemon import disk
from airside_daemon.doctor import differences
from airside_daemon.doctor.line import Finding, Terminal
from airside_daemon.environments import providing
from airside_daemon.environments.building import build
from airside_daemon.environments.recipes import Recipe, recipe_for
from airside_daemon.environments.shelf import Environment, Shelf
from airside_daemon.masking import Masker
from airside_daemon.runtimes import Discovery
from airside_daemon.sandbox import Launcher, Sandbox
from airside_daemon.sandbox.confinement import chosen
from airside_daemon.settings import Settings
from airside_daemon.worktrees import SessionFolder, Worktrees
from airside_daemon.worktrees.preparation import check_out_start, starting_record
from airside_protocol.briefs import RepoBrief
from airside_protocol.wire import AttemptId

_OUTPUT_LINES = 20


@dataclass
class Examination:
    terminal: Terminal
    settings: Settings
    sandbox: Sandbox
    discovery: Discovery
    report: Callable[[Finding], None]

    async def run(self, repo: RepoBrief, secrets: dict[str, str]) -> None:
        """The setup runs afresh, and later sessions get what it makes."""
        self.report(Finding(name="repository", state="ok", detail=f"{repo.name}, from {repo.path or repo.url}."))
        await self.sandbox.check()
        record = await starting_record(repo)
        recipe = await recipe_for(record, secrets, for_owner=True)
        shelf = await Shelf.of(repo.id, self.sandbox, for_owner=True)
        shelf.note_use()
        folder = SessionFolder(f"doctor-{os.urandom(4).hex()}", shelf.path)
        async with shelf.locked():
            try:
                environment = await self._set_up(repo, recipe, shelf)
                worktrees = await check_out_start(record, folder)
                await providing.replace(folder, worktrees.trees[0], recipe, environment, self.sandbox, self._warn)
                await providing.show(worktrees, self.sandbox, for_owner=True)
                await self._look_around(worktrees, recipe, secrets)
            finally:
                await disk.remove(folder.root)

    def _warn(self, sentence: str) -> None:
        self.report(Finding(name="setup", state="warning", detail=sentence))

    async def _set_up(self, repo: RepoBrief, recipe: Recipe | None, shelf: Shelf) -> Environment | None:
        remedy = differences.edit(repo, "--setup CMD")
        if recipe is None:
            detail = "It has no setup, and no lock file of a package manager that the daemon can find."
            self.report(Finding(name="setup", state="ok", detail=detail))
            return None
        try:
            async with asyncio.timeout(self.settings.prepare_seconds):
                environment = await build(recipe, shelf, self.sandbox)
        except TimeoutError:
            detail = f"`{recipe.command}` did not finish within {self.settings.prepare_seconds:g} s."
            remedy = "Raise AIRSIDE_DAEMON_PREPARE_SECONDS."
        else:
            if not environment.manifest.failure:
                detail = f"`{recipe.command}` passed in {environment.manifest.seconds:.1f} s."
                self.report(Finding(name="setup", state="ok", detail=detail))
                return environment
            verdict, _, output = environment.manifest.failure.partition("\n")
            detail, remedy = f"`{recipe.command}` {verdict}\n{_tail(output)}", f"See what differs below. {remedy}"
        self.report(Finding(name="setup", state="failed", detail=detail, remedy=remedy))
        return None

    async def _look_around(self, worktrees: Worktrees, recipe: Recipe | None, secrets: dict[str, str]) -> None:
        tree = worktrees.trees[0]
        for note in worktrees.notes:
            self.report(Finding(name="worktree", state="warning", detail=note))
        launcher = self.sandbox.launcher(
            worktrees, AttemptId(task_id="doctor", attempt=0), allowed_hosts=tree.repo.allowed_hosts
        )
        is_isolated = self.sandbox.enabled and (await chosen()).MOUNTS
        masker = Masker()
        masker.add_env(launcher.env)
        masker.add_env_file(worktrees.listed_variables())
        try:
            commands = [*([recipe.command] if recipe else []), *tree.repo.checks]
            found = [
                *await differences.programs(self.terminal, commands, launcher),
                *await differences.variables(self.terminal, tree, {*launcher.env, *secrets}),
                *await differences.ignored_files(tree),
                *await differences.services(worktrees.listed_variables() if is_isolated else {}, launcher),
                *differences.credentials(tree.repo, has_secrets=bool(secrets)),
                *await differences.layers(self.sandbox),
                *await differences.agent_clis(self.discovery, tree.repo, self.sandbox),
            ]
            if not tree.repo.checks:
                remedy = differences.edit(tree.repo, "--check CMD")
                self.report(Finding(name="checks", state="warning", detail="It has no checks.", remedy=remedy))
            for command in tree.repo.checks:
                self.report(await self._check(command, launcher, masker))
        finally:
            await launcher.close()
        for finding in found or [Finding(name="terminal", state="ok", detail="No difference was found.")]:
            self.report(finding)

    async def _check(self, command: str, launcher: Launcher, masker: Masker) -> Finding:
        try:
            async with asyncio.timeout(self.settings.check_seconds):
                outcome = await launcher.shell(command)
        except TimeoutError:
            detail = f"`{command}` did not finish within {self.settings.check_seconds:g} s."
            return Finding(name="check", state="failed", detail=detail, remedy="Raise AIRSIDE_DAEMON_CHECK_SECONDS.")
        if outcome.exit_code == 0:
            return Finding(name="check", state="ok", detail=f"`{command}` passed in {outcome.seconds:.1f} s.")
        detail = f"`{command}` exited with {outcome.exit_code}:\n{_tail(masker.text(outcome.output))}"
        remedy = "If it passes in your terminal, see what differs below."
        return Finding(name="check", state="failed", detail=detail, remedy=remedy)


def _tail(output: str) -> str:
    return "\n".join(output.rstrip().splitlines()[-_OUTPUT_LINES:])

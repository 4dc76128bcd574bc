"""Answers `airside doctor --repo` in the daemon."""

import asyncio
import contextlib
from pathlib import Path

from airside_daemon.doctor import line
from airside_daemon.doctor.examination import Examination
from airside_daemon.doctor.line import Finding, Terminal
from airside_daemon.runtimes import Discovery
from airside_daemon.sandbox import Sandbox
from airside_daemon.settings import Settings
from airside_daemon.upkeep import Housekeeper
from airside_protocol.briefs import RepoBrief
from airside_protocol.failures import AttemptFailed


class Desk:
    def __init__(self, settings: Settings, sandbox: Sandbox, discovery: Discovery, housekeeper: Housekeeper) -> None:
        self._settings, self._sandbox, self._discovery = settings, sandbox, discovery
        self._housekeeper = housekeeper

    async def serve(self, machine_folder: Path) -> None:
        with contextlib.closing(await asyncio.start_unix_server(self._attend, sock=line.listen(machine_folder))):
            await asyncio.Future()

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Examine until that is done, or until the member stops the command."""
        with contextlib.closing(writer):
            terminal = Terminal.model_validate_json(await reader.readline())
            tasks = [asyncio.create_task(self._examine(terminal, writer)), asyncio.create_task(reader.read())]
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()

    async def _examine(self, terminal: Terminal, writer: asyncio.StreamWriter) -> None:
        def report(finding: Finding) -> None:
            writer.write(finding.model_dump_json().encode() + b"\n")

        upkeep = await self._housekeeper.ask()
        for repo in _chosen(upkeep.repos, terminal):
            examination = Examination(terminal, self._settings, self._sandbox, self._discovery, report)
            try:
                await examination.run(repo, upkeep.setup_secrets.get(repo.id, {}))
            except Exception as error:
                reason = error.message if isinstance(error, AttemptFailed) else repr(error)
                report(Finding(name="worktree", state="failed", detail=reason))


def _chosen(repos: list[RepoBrief], terminal: Terminal) -> list[RepoBrief]:
    if terminal.repo:
        return [repo for repo in repos if terminal.repo.casefold() in (repo.name.casefold(), repo.id)]
    return [repo for repo in repos if repo.path and terminal.cwd.is_relative_to(repo.path)] or repos

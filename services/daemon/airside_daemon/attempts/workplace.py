"""Where and how a session's CLI is started: its worktrees, its sandbox, its owner's set-up and its variables."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from airside_daemon.backends.interface import Launch
from airside_daemon.descriptors.schema import Descriptor
from airside_daemon.owner_setup import Furnishing, Task, plan_setup
from airside_daemon.owner_setup.plan import Plan
from airside_daemon.runtimes import Installed
from airside_daemon.sandbox import Access, Launcher, Sandbox
from airside_daemon.sandbox.network.reach import addresses_in_settings
from airside_daemon.worktrees import Worktrees
from airside_protocol.briefs import Brief, McpServer
from airside_protocol.wire import AttemptId


@dataclass
class Workplace:
    """Whoever opens one closes it."""

    descriptor: Descriptor
    worktrees: Worktrees
    guidance: str
    launcher: Launcher
    launch: Launch
    notes: list[str]
    """What members should know about how the CLI was set up."""
    _furnishing: Furnishing

    @classmethod
    async def open(
        cls,
        brief: Brief,
        installed: Installed,
        worktrees: Worktrees,
        sandbox: Sandbox,
        *,
        env: Mapping[str, str],
        mcp_servers: Mapping[str, McpServer],
        skills: Sequence[Path] = (),
        mask: Callable[[str], None] = lambda _: None,
    ) -> Self:
        """Ready the session for its CLI. `mask` is given each secret that the CLI gets outside its variables."""
        agent, descriptor = brief.agent, installed.descriptor
        servers = {**agent.mcp_servers, **mcp_servers}
        plan = await asyncio.to_thread(plan_setup, _task(brief, descriptor, worktrees, sandbox, list(servers)))
        furnishing = Furnishing(plan, worktrees)
        try:
            await furnishing.open(mask)
            launcher = sandbox.launcher(
                worktrees,
                AttemptId(task_id=brief.task_id, attempt=brief.attempt),
                inherit=(*descriptor.variables, *plan.variables),
                env={**agent.env, **env, **plan.env},
                access=Access(
                    read=(*installed.search_path, *furnishing.read),
                    live=furnishing.live,
                    settings=_settings(plan, agent.args, servers),
                ),
                allowed_hosts=brief.allowed_hosts,
            )
        except BaseException:
            await furnishing.close()
            raise
        moved = {name: str(Path(launcher.env["HOME"], inner)) for name, inner in plan.moved.items()}
        launch = Launch(
            executable=installed.executable,
            folder=worktrees.cwd,
            private=worktrees.folder.files,
            env=installed.with_path({**launcher.env, **moved, **agent.env, **env, **plan.env}),
            real_folders={name: str(path) for name, path in plan.places.moved.items() if name not in agent.env},
            model=agent.model,
            effort=agent.effort,
            instructions="\n\n".join([brief.instructions, *plan.instructions]),
            args=[*plan.args, *agent.args],
            mcp_servers=servers,
            skills=skills,
            approval=agent.approval,
        )
        notes = [" ".join(difference) for difference in plan.differences]
        return cls(descriptor, worktrees, worktrees.guidance, launcher, launch, notes, furnishing)

    async def close(self) -> None:
        try:
            await self.launcher.close()
        finally:
            await self._furnishing.close()


def _settings(plan: Plan, args: Sequence[str], servers: Mapping[str, McpServer]) -> tuple[tuple[str, str], ...]:
    """Gather the names and values, beside its variables, in which the task's settings may name a service."""
    found = [("argument", word) for word in (*plan.args, *args)]
    for server in servers.values():
        found += [("url", server.url or ""), *(("argument", word) for word in server.args), *server.env.items()]
    for content in (*plan.files.values(), *(content for files in plan.local.values() for content, _ in files.values())):
        found += addresses_in_settings(content)
    return tuple(found)


def _task(brief: Brief, descriptor: Descriptor, worktrees: Worktrees, sandbox: Sandbox, servers: list[str]) -> Task:
    trees = {Path(tree.repo.path): tree for tree in worktrees.trees if tree.repo.path}
    return Task(
        descriptor=descriptor,
        for_owner=brief.for_owner,
        confined=sandbox.enabled,
        worktrees={checkout: tree.path for checkout, tree in trees.items()},
        folders={checkout: tree.repo.folder or "" for checkout, tree in trees.items()},
        home=worktrees.folder.home,
        keys=worktrees.folder.files / "keys",
        env=brief.agent.env,
        server_names=servers,
        granted=(*sandbox.granted.read, *sandbox.granted.write),
    )

"""Where and how a session's CLI is started: its worktrees, its sandbox and its variables."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from airside_daemon.backends.interface import Launch
from airside_daemon.runtimes import Installed
from airside_daemon.sandbox import Access, Sandbox
from airside_daemon.worktrees import Worktrees
from airside_protocol.briefs import Brief, McpServer
from airside_protocol.wire import AttemptId


class Workplace:
    """Whoever makes one closes it."""

    def __init__(
        self,
        brief: Brief,
        installed: Installed,
        worktrees: Worktrees,
        sandbox: Sandbox,
        *,
        env: Mapping[str, str],
        mcp_servers: Mapping[str, McpServer],
        skills: Sequence[Path] = (),
    ) -> None:
        agent, descriptor, real_home = brief.agent, installed.descriptor, Path.home()
        self.descriptor = descriptor
        self.worktrees = worktrees
        self.guidance = worktrees.guidance
        self.notes: list[str] = []
        """What members should know about how the CLI was set up."""
        self.secrets: list[str] = []
        """Values that the CLI is given outside its variables, and that must be masked."""
        self.launcher = sandbox.launcher(
            worktrees,
            AttemptId(task_id=brief.task_id, attempt=brief.attempt),
            inherit=descriptor.variables,
            env={**agent.env, **env},
            access=Access(
                read=tuple(installed.search_path),
                write=tuple(real_home / name for name in descriptor.sign_in),
                copy=tuple(real_home / name for name in descriptor.settings),
            ),
        )
        self.launch = Launch(
            executable=installed.executable,
            folder=worktrees.cwd,
            private=worktrees.folder.files,
            env=installed.with_path(self.launcher.env),
            model=agent.model,
            effort=agent.effort,
            instructions=brief.instructions,
            args=agent.args,
            mcp_servers={**agent.mcp_servers, **mcp_servers},
            skills=skills,
            approval=agent.approval,
        )

    @classmethod
    async def open(cls, *arguments: Any, mask: Callable[[str], None] = lambda _: None, **options: Any) -> Self:
        """Make a workplace. `mask` is given each secret that the CLI gets outside its variables."""
        workplace = cls(*arguments, **options)
        for secret in workplace.secrets:
            mask(secret)
        return workplace

    async def close(self) -> None:
        await self.launcher.close()

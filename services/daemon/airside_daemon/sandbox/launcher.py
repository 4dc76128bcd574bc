"""Starts an attempt's processes, in the sandbox unless the machine's owner turned it off."""

import asyncio
import os
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from airside_daemon import processes
from airside_daemon.processes import Process, ProcessTree
from airside_daemon.sandbox import caches, environment, session_home, tool_settings
from airside_daemon.sandbox.confinement import chosen, confined, home_as_seen
from airside_daemon.sandbox.layers import Layers
from airside_daemon.sandbox.limits import Limits
from airside_daemon.sandbox.network.reach import Reach
from airside_daemon.sandbox.network.task_network import TaskNetwork
from airside_daemon.sandbox.terminal import LOGIN, Terminal
from airside_daemon.sandbox.toolchains import toolchains
from airside_daemon.sandbox.view import Access, View
from airside_protocol.failures import AttemptFailed
from airside_protocol.limits import SHOWN_BYTES
from airside_protocol.wire import AttemptId

if TYPE_CHECKING:
    from airside_daemon.worktrees import Worktrees

_NO_VARIABLES: Mapping[str, str] = MappingProxyType({})
_NO_ACCESS = Access()
_DEFAULT_LIMITS = Limits()


class Outcome(NamedTuple):
    exit_code: int
    output: str
    """The end of standard output and standard error together."""
    seconds: float


async def tail(stream: asyncio.StreamReader) -> str:
    kept = b""
    while chunk := await stream.read(SHOWN_BYTES):
        kept = (kept + chunk)[-SHOWN_BYTES:]
    return kept.decode(errors="replace").replace("\0", "\ufffd")


class Launcher:
    def __init__(self, cwd: Path, env: Mapping[str, str], view: View | None, reach: Reach, limits: Limits) -> None:
        self.cwd = cwd
        self.reach = reach
        self.tell: Callable[[str], None] = lambda _: None
        """Takes a sentence for the session."""
        self.on_refusal: Callable[[str], None] = lambda _: None
        """Takes each host that the allow-list refuses, once."""
        self._view, self._limits = view, limits
        self._started: list[ProcessTree] = []
        self._network = TaskNetwork(reach, lambda host: self.on_refusal(host))
        self._watching: asyncio.Task[None] | None = None
        self._ports = environment.reserve_ports()
        ports = [str(port) for port in self._ports]
        self.env = {"PORT": "".join(ports[:1]), "AIRSIDE_PORTS": " ".join(ports), **env}

    async def _command(
        self, argv: Sequence[str], env: Mapping[str, str], cwd: Path | None, before: Sequence[str] = ()
    ) -> AbstractContextManager[dict[str, Any]]:
        env = {**self.env, **env}
        program = shutil.which(argv[0])
        if not program and not shutil.which(argv[0], path=env.get("PATH")):
            raise AttemptFailed("cli_missing", f"`{argv[0]}` was not found on this machine.")
        if self._watching is None:
            self._watching = asyncio.create_task(self._limits.watch(self._started, lambda text: self.tell(text)))
            if self._view:
                await self._network.open(isolated=(await chosen()).MOUNTS, own_ports=self._ports)
        view = self._view
        if view:
            installations = toolchains(Path(program).absolute() if program else None)
            view = replace(view, read=(*installations, *view.read), network=self._network.view)
        return await confined(view, [*before, *argv], env | self._network.env, cwd or self.cwd)

    async def spawn(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] = _NO_VARIABLES,
        cwd: Path | None = None,
        before: Sequence[str] = (),
        pass_fds: Sequence[int] = (),
    ) -> Process:
        """Start a program. `before` is a command that ends by executing it, and `pass_fds` stay open in both."""
        with await self._command(argv, env, cwd, before) as command:
            command["pass_fds"] = [*command.get("pass_fds", ()), *pass_fds]
            process = await processes.spawn(**command)
        self._started.append(process)
        return process

    async def spawn_terminal(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] = _NO_VARIABLES,
        cwd: Path | None = None,
        rows: int = 24,
        columns: int = 80,
    ) -> Terminal:
        with await self._command(argv, {"TERM": "xterm-256color", **env}, cwd, before=LOGIN) as command:
            terminal = Terminal(rows, columns, **command)
        self._started.append(terminal)
        return terminal

    async def shell(self, command: str, *, cwd: Path | None = None) -> Outcome:
        began = time.monotonic()
        process = await self.spawn(["/bin/sh", "-c", 'exec /bin/sh -c "$0" 2>&1', command], cwd=cwd)
        try:
            process.stdin.close()
            output, sandbox_errors = await asyncio.gather(tail(process.stdout), tail(process.stderr))
            return Outcome(await process.wait(), output + sandbox_errors, time.monotonic() - began)
        finally:
            await process.kill()

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
        await asyncio.gather(*(tree.kill() for tree in self._started))
        await self._network.close()
        environment.release_ports(self._ports)
        self._ports = []


@dataclass
class Sandbox:
    enabled: bool = True
    granted: Access = _NO_ACCESS
    """What the machine's owner lets every agent reach."""
    layered: bool | None = None
    """Whether sessions get copy-on-write views. None until `has_layers` has tried."""
    granted_hosts: Sequence[str] = ()
    """Services on this machine, as `host:port`, that its owner lets every agent reach."""
    limits: Limits = _DEFAULT_LIMITS

    async def has_layers(self) -> bool:
        if self.layered is None:
            self.layered = self.enabled and await (await chosen()).has_layers()
        return self.layered

    async def check(self) -> None:
        """Installs the sandbox if need be, and proves that it starts."""
        if self.enabled:
            await chosen()

    def launcher(
        self,
        worktrees: "Worktrees",
        attempt: AttemptId,
        *,
        inherit: Iterable[str] = (),
        env: Mapping[str, str] = _NO_VARIABLES,
        access: Access = _NO_ACCESS,
        allowed_hosts: Iterable[str] | None = None,
    ) -> Launcher:
        """With `allowed_hosts`, the rest of the network is closed, but for what every task needs."""
        folder = worktrees.folder
        variables = {**environment.inherited(inherit), "AIRSIDE_TASK": attempt.task_id}
        settings = [*variables.items(), *env.items(), *access.settings, *tool_settings.addresses()]
        reach = Reach.of(settings, self.granted_hosts, allowed_hosts)
        if not self.enabled:
            folder.confined_flag.unlink(missing_ok=True)
            return Launcher(worktrees.cwd, {**variables, "TMPDIR": str(folder.tmp), **env}, None, reach, self.limits)

        folder.confined_flag.touch()
        session_home.furnish(folder.home)
        user_base = home_as_seen(folder.home) / session_home.PYTHON_USER_BASE
        variables |= {
            "HOME": str(home_as_seen(folder.home)),
            "TMPDIR": "/tmp",
            "PYTHONUSERBASE": str(user_base),
            "PATH": os.pathsep.join([*os.get_exec_path(), str(user_base / "bin")]),
        }
        variables |= caches.direct_tools(folder.home)
        layers = Layers.load(folder.root)
        # A checkpoint writes in a git folder while the agent works, which it must not do behind an overlay.
        git_folders = [layer.own / ".git" for layer in layers.layers if layer.own.parent == folder.work]
        worktree_paths = [*folder.worktree_paths(), *(path for path in git_folders if not path.is_symlink())]
        history = [tree.objects for tree in worktrees.trees]
        view = View(
            read=(folder.files, *history, *environment.certificates(), *access.read, *self.granted.read),
            # Each worktree is a mount of its own, so that it cannot be swapped for a link.
            write=(folder.work, *worktree_paths, *access.write, *self.granted.write),
            home=folder.home,
            tmp=folder.tmp,
            layers=layers,
            live=access.live,
        )
        return Launcher(worktrees.cwd, {**variables, **env}, view, reach, self.limits)

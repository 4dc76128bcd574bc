"""A member continues a session's conversation by hand: the same CLI, worktree and sandbox, in their terminal."""

import asyncio
import contextlib
import os
import signal
import sys
import termios
import tty
from collections.abc import Iterator

from airside_chassis.home import home
from airside_daemon import home_key, sealing, sessions
from airside_daemon.attempts.workplace import Workplace
from airside_daemon.backends.families import create_backend
from airside_daemon.masking import Masker
from airside_daemon.runtimes import Discovery, Installed
from airside_daemon.sandbox import Terminal
from airside_daemon.worktrees import deliver, prepare
from airside_protocol.problems import Problem
from airside_protocol.reports import Delivery
from airside_protocol.resources.machines import HomeKey


async def find_cli(session_id: str, runtime: str) -> Installed:
    """Raises a `Problem` if the session cannot be taken over here."""
    if not (sessions.has_run(session_id) or sessions.is_busy(session_id)):
        raise Problem("not_here", "This session has not run here. Take it over on the machine that ran it.")
    installed = await Discovery(home()).find(runtime)
    if installed.descriptor.takeover_args is None:
        raise Problem("unsupported", f"{installed.descriptor.name} cannot reopen a conversation in a terminal.")
    return installed


async def take_over(session_id: str, key: HomeKey) -> list[Delivery]:
    """Waits for the stopped attempt to let go of the worktree. Returns once the member's work is on the branch."""
    home_key.use(key)
    masker = Masker()
    async with sealing.opened(session_id, masker):
        masker.add_spelled(sealing.masker_of(session_id).lasting_secrets())
        last = sessions.last_run(session_id)
        if last is None or last.brief.resume_id is None:
            raise Problem("not_started", "The agent has no conversation to reopen yet. Comment to start one.")
        installed = await find_cli(session_id, last.brief.agent.runtime)
        try:
            await _open_conversation(last, installed, last.brief.resume_id, masker)
        finally:
            handover = await deliver(session_id, message="Save the work of a takeover")
    if handover.failure:
        raise Problem(handover.failure.code, handover.failure.message)
    return handover.deliveries


async def _open_conversation(last: sessions.LastRun, installed: Installed, resume_id: str, masker: Masker) -> None:
    sandbox = last.confinement.build()
    await sandbox.check()
    brief = last.brief
    terminal_type = {name: os.environ[name] for name in ("TERM", "COLORTERM") if name in os.environ}
    worktrees = await prepare(brief)
    workplace = await Workplace.open(
        brief, installed, worktrees, sandbox, env=terminal_type, mcp_servers={}, mask=masker.add
    )
    try:
        env = create_backend(installed.descriptor, workplace.launch, _ignore).command().env
        argv = [str(installed.executable), *(installed.descriptor.takeover_arguments(resume_id) or [])]
        columns, rows = os.get_terminal_size()
        await _attend(await workplace.launcher.spawn_terminal(argv, env=env, rows=rows, columns=columns))
    finally:
        await workplace.close()


async def _ignore(_: object) -> None:
    pass


async def _attend(terminal: Terminal) -> None:
    """The CLI gets a terminal of its own: with the member's, it could type into their shell."""
    loop, keyboard = asyncio.get_running_loop(), sys.stdin.fileno()
    showing = asyncio.create_task(_show(terminal))

    def pass_keys() -> None:
        with contextlib.suppress(OSError):
            if keys := os.read(keyboard, 4096):
                terminal.write(keys)
                return
        showing.cancel()

    loop.add_reader(keyboard, pass_keys)
    loop.add_signal_handler(signal.SIGWINCH, lambda: terminal.resize(*reversed(os.get_terminal_size())))
    for number in (signal.SIGHUP, signal.SIGTERM):
        loop.add_signal_handler(number, showing.cancel)  # a closed window still saves the work and hands back
    try:
        with _raw(keyboard):
            await asyncio.wait([showing])
    finally:
        loop.remove_reader(keyboard)
        loop.remove_signal_handler(signal.SIGWINCH)


async def _show(terminal: Terminal) -> None:
    with contextlib.suppress(OSError):
        while output := await terminal.read():
            sys.stdout.buffer.write(output)
            sys.stdout.buffer.flush()


@contextlib.contextmanager
def _raw(keyboard: int) -> Iterator[None]:
    before = termios.tcgetattr(keyboard)
    tty.setraw(keyboard)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(keyboard, termios.TCSADRAIN, before)

"""Drives one CLI process through its backend, as the daemon does."""

import asyncio
import contextlib
import functools
import os
import signal

from airside_daemon.backends import events
from airside_daemon.backends.families import create_backend
from airside_daemon.backends.interface import Launch
from airside_daemon.descriptors.catalog import load_catalog


class Run:
    def __init__(self):
        self.events = []
        self._unread = asyncio.Queue()

    async def hear(self, event):
        self.events.append(event)
        self._unread.put_nowait(event)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def next(self, kind):
        while not isinstance(event := await self._unread.get(), kind):
            assert not isinstance(event, events.Result), f"The turn ended with no {kind}: {event}"
        return event

    async def turn(self, text="Do the work."):
        await self.backend.prompt(text, [1])
        return await self.next(events.Result)

    @property
    def resume_id(self):
        return self.all(events.Conversation)[-1].resume_id


@contextlib.asynccontextmanager
async def driving(root, kind, executable, env=None, **options):
    """`root` holds the session's folders, and stands for the Airside home."""
    for name in ("work", "home", "private"):
        (root / name).mkdir(exist_ok=True)
    env = {"PATH": os.defpath, "HOME": str(root / "home"), "LANG": "C.UTF-8", **(env or {})}
    launch = Launch(executable=executable, folder=root / "work", private=root / "private", env=env, **options)
    run = Run()
    run.backend = create_backend(load_catalog(root).descriptors[kind], launch, run.hear)
    run.argv, env = run.backend.command()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(*run.argv, env=env, cwd=launch.folder, process_group=0, **pipes)
    reading = run.backend.attach(process.stdin, process.stdout, process.stderr)
    try:
        async with asyncio.timeout(150):
            await run.backend.handshake()
            await run.backend.open_thread()
            yield run
    finally:
        await run.backend.close()
        await asyncio.wait([reading], timeout=20)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await reading
        await process.wait()


def in_a_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run

"""Runs a shell script where a task's CLI would run, with the owner's set-up brought along."""

import asyncio
import contextlib
from pathlib import Path
from types import SimpleNamespace

from airside_chassis.home import home
from airside_daemon import environments
from airside_daemon.attempts.workplace import Workplace
from airside_daemon.descriptors.catalog import load_catalog
from airside_daemon.runtimes import Installed
from airside_daemon.worktrees import prepare


def descriptor(kind):
    return load_catalog(home()).descriptors[kind]


@contextlib.asynccontextmanager
async def at_work(session, kind="claude", *, for_owner=True, env=None, executable="/bin/sh"):
    agent = session.brief.agent.model_copy(update={"env": env or {}})
    brief = session.brief.model_copy(update={"for_owner": for_owner, "agent": agent})
    worktrees, masked = await prepare(brief), set()
    await environments.provide(brief, worktrees, session.sandbox, worktrees.notes.append)
    installed = Installed(descriptor(kind), Path(executable))
    workplace = await Workplace.open(
        brief, installed, worktrees, session.sandbox, env={}, mcp_servers={}, mask=masked.add
    )

    async def run(script):
        process = await workplace.launcher.spawn(["/bin/sh", "-ec", f"exec 2>&1; {script}"], env=workplace.launch.env)
        process.stdin.close()
        output = (await process.stdout.read()).decode().strip()
        assert await process.wait() == 0, output + (await process.stderr.read()).decode()
        return output

    try:
        notes = "\n".join(workplace.notes)
        yield SimpleNamespace(run=run, notes=notes, masked=masked, launch=workplace.launch, folder=worktrees.folder)
    finally:
        await workplace.close()


def task(session, script, kind="claude", **options):
    async def run():
        async with at_work(session, kind, **options) as work:
            work.output = await work.run(script)
            return work

    return asyncio.run(run())


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)

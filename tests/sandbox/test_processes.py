import asyncio
import os
import re
import shlex
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import uvloop

from airside_daemon import marks, processes
from airside_daemon.sandbox import Sandbox
from airside_daemon.sandbox.limits import Limits
from airside_protocol.failures import AttemptFailed
from tests.support.refused_namespaces import refusing_bwrap
from tests.worktrees.conftest import put_on_path
from tests.worktrees.sessions import Session


@pytest.fixture(params=["bubblewrap", "Landlock", "unconfined"])
def launcher(request, user_home, tmp_path, monkeypatch):
    if request.param == "Landlock":
        put_on_path(monkeypatch, refusing_bwrap(tmp_path / "refusing"))
    session, sandbox = Session().prepare(), Sandbox(request.param != "unconfined", limits=Limits(200 * 2**20, 50))
    asyncio.run(sandbox.check())
    return sandbox.launcher(session.worktrees, session.brief)


def escapee(name):
    """Leaves its session, its parent and its environment, and holds standard output open."""
    return f"read go; (env -i setsid sh -c 'echo up; while sleep 1; do :; done' {name} &)"


def running(name):
    return [each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [""])[-1] == name]


def test_closing_kills_an_escapee_and_nothing_else(launcher):
    name = uuid.uuid4().hex

    async def scenario():
        bystander = await processes.spawn(["sleep", "600"], env=os.environ)
        agent = await launcher.spawn(["sh", "-c", f"{escapee(name)}; sleep 600"])
        agent.stdin.write(b"go\n")
        await agent.stdout.readline()
        assert running(name)
        await launcher.close()
        assert not running(name)
        assert await agent.stdout.read() == b""
        assert bystander.returncode is None
        await bystander.kill()

    uvloop.run(scenario())


def test_an_exit_is_seen_although_an_escapee_holds_the_pipes(launcher):
    name = uuid.uuid4().hex

    async def scenario():
        agent = await launcher.spawn(["sh", "-c", f"{escapee(name)}; read end; exit 7"])
        agent.stdin.write(b"go\n")
        await agent.stdout.readline()
        agent.stdin.close()
        assert await agent.wait() == 7
        assert not running(name)

    uvloop.run(scenario())


def run_alone(launcher, script):
    """Return the script's output, and what the session was told meanwhile."""

    async def scenario():
        try:
            return (await launcher.shell(script)).output
        finally:
            await launcher.close()

    launcher.tell = (told := []).append
    return uvloop.run(scenario()), told


def test_a_process_that_takes_the_task_past_its_memory_is_ended_and_the_rest_go_on(launcher):
    greedy = shlex.join([sys.executable, "-c", "import signal; held = b'x' * 300 * 2**20; signal.pause()"])
    output, told = run_alone(launcher, f"{greedy}; echo survived; cat /proc/self/oom_score_adj")
    assert output.split()[-2:] == ["survived", "1000"]
    assert re.fullmatch(r"The task used more than 200 MiB of memory, so `python.*` was ended.", told[0])


def test_a_task_with_too_many_processes_is_ended(launcher):
    name = uuid.uuid4().hex
    _, told = run_alone(launcher, f"for n in $(seq 40); do sh -c 'sleep 600; :' {name} & done; wait")
    assert told == ["The task had more than 50 processes, so all of them were ended."]
    assert not running(name)


def test_a_missing_program_is_named(launcher):
    with pytest.raises(AttemptFailed, match="`no-such-cli` was not found"):
        uvloop.run(launcher.spawn(["no-such-cli"]))


def test_a_terminal_carries_keys_size_and_ctrl_c(launcher):
    async def scenario():
        script = "trap 'stty size; exit 5' INT; read word </dev/tty; echo got-$word; while sleep 0.1; do :; done"
        terminal = await launcher.spawn_terminal(["sh", "-c", script])
        terminal.write(b"hello\n")
        shown = b""
        while b"got-hello" not in shown:
            shown += await terminal.read() or pytest.fail(repr(shown))
        terminal.resize(40, 100)
        terminal.write(b"\x03")
        while chunk := await terminal.read():
            shown += chunk
        assert b"40 100" in shown
        assert await terminal.wait() == 5

    uvloop.run(scenario())


DAEMON = """
import asyncio, os, sys
from airside_daemon import marks, processes

async def main():
    agent = await processes.spawn(["sh", "-c", sys.argv[1]], env=os.environ)
    agent.stdin.write(b"go\\n")
    print(await agent.stdout.readline(), flush=True)
    await agent.wait()

asyncio.run(main())
"""


def test_orphans_are_ended_only_once_their_daemon_is_dead(user_home):
    name = uuid.uuid4().hex
    with subprocess.Popen(
        [sys.executable, "-c", DAEMON, f"{escapee(name)}; sleep 600"], stdout=subprocess.PIPE
    ) as daemon:
        daemon.stdout.readline()
        spared = marks.end_orphans() == 0
        daemon.kill()
    assert spared
    assert running(name)
    assert marks.end_orphans() >= 2
    assert not running(name)


@pytest.mark.parametrize("run", [uvloop.run, asyncio.run], ids=["uvloop", "asyncio"])
def test_a_process_closes_its_own_pipes_and_no_file_of_another_thread(run, user_home):
    over = threading.Event()

    def use_files():
        while not over.is_set():
            os.close(os.open(os.devnull, os.O_RDONLY))

    async def use_pipes(times):
        for _ in range(times):
            process = await processes.spawn(["cat"], env=os.environ)
            process.stdin.close()
            await asyncio.gather(process.stdout.read(), process.stderr.read(), process.wait())

    run(use_pipes(1))
    open_files = psutil.Process().num_fds()
    with ThreadPoolExecutor() as pool:
        bystander = pool.submit(use_files)
        try:
            run(use_pipes(300))
        finally:
            over.set()
        bystander.result()
    assert psutil.Process().num_fds() < open_files + 50

"""Small disks are tmpfs mounts that bubblewrap makes, where Airside runs as an ordinary user."""

import asyncio
import contextlib
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from airside_chassis import conda
from airside_cli.stack import servers
from airside_cli.stack.ports import free_port
from tests.connectors.git_server import served_clone
from tests.support.jobs import QUICK_CLOCKS, Job
from tests.support.stack import AIRSIDE, git, wait_for

MEGABYTE = 2**20
NOBODY = 65534


@pytest.fixture
def on_small_disk(terminal):
    """Start a command for which `terminal.root / "disk"` holds only so many megabytes."""
    servers.install("postgres", "redis")
    bwrap = asyncio.run(conda.install("bubblewrap", ["bubblewrap 0.11.*"])) / "bin/bwrap"
    (terminal.root / "disk").mkdir()
    with contextlib.ExitStack() as cleanup:

        def start(megabytes, command, env):
            jail = [bwrap, "--unshare-user", "--unshare-pid", "--die-with-parent", "--uid", NOBODY, "--gid", NOBODY]
            jail += ["--dev-bind", "/", "/", "--proc", "/proc", "--size", megabytes * MEGABYTE]
            jail += ["--tmpfs", terminal.root / "disk"]
            env = terminal.env | {"XDG_CACHE_HOME": str(servers.programs("postgres").parents[3])} | env
            arguments = list(map(str, [*jail, *command]))
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen(arguments, cwd=terminal.root, env=env, **pipes)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        yield start


def seen_by(process, path):
    children = wait_for(lambda: [each for init in psutil.Process(process.pid).children() for each in init.children()])
    jailed = min(children, key=psutil.Process.create_time)  # its init also adopts each pasta
    return Path(f"/proc/{jailed.pid}/root{path}")


@contextlib.contextmanager
def filled(disk, but=0):
    # A spare checkout that is cut short would give its room back.
    wait_for(lambda: all((spare / ".git/index").exists() for spare in disk.glob("home/mirrors/*/spare-*")))
    with pytest.raises(OSError, match="No space"), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(MEGABYTE))
    os.truncate(disk / "ballast", (disk / "ballast").stat().st_size - but)
    yield
    (disk / "ballast").unlink()


def test_a_full_disk_refuses_clearly_loses_nothing_and_heals(terminal, on_small_disk):
    port, disk = free_port(), terminal.root / "disk"
    each_line = 'while read -r words; do "$@" $words 2>&1; echo "status $?"; done'
    shell = on_small_disk(160, ["sh", "-c", each_line, "sh", *AIRSIDE], {"AIRSIDE_HOME": str(disk / "home")})

    def airside(words):
        print(words, file=shell.stdin, flush=True)
        return "".join(itertools.takewhile(lambda line: not line.startswith("status "), shell.stdout))

    inside = seen_by(shell, disk)
    airside(f"up --detach --no-daemon --no-browser --port {port}")
    token = json.loads((inside / "home/stack/secrets.json").read_text())["owner_token"]
    base, headers = f"http://127.0.0.1:{port}/api/v1/workspaces/main", {"Authorization": f"Bearer {token}"}
    acknowledged = []

    with httpx.Client(base_url=base, headers=headers, timeout=60) as api:

        def create():
            reply = api.post("issues", json={"title": "Words", "body": " ".join(map(str, range(3000)))})
            if reply.is_success:
                acknowledged.append(reply.json()["key"])
            return reply

        def upload(content):
            return api.post("attachments", params={"name": "core", "issue": acknowledged[0]}, content=content)

        content = os.urandom(12 * MEGABYTE)
        assert create().is_success
        kept = upload(content).json()
        with filled(inside, but=8 * MEGABYTE):
            for refused in (upload(content), upload(content[: 9 * MEGABYTE])):
                assert (refused.status_code, refused.json()["code"]) == (507, "disk_full")
            assert [path.name for path in inside.glob("home/files/*")] == [kept["id"]]
            assert create().is_success
        with filled(inside, but=38 * MEGABYTE):
            assert "the database needs the rest" in airside("backup disk/team.zip")
            assert not list(inside.glob("*team.zip*"))
        with filled(inside):
            refused = wait_for(lambda: [reply for reply in (create(),) if reply.is_error])[0]
            assert refused.status_code in (503, 507)
            assert "disk" in refused.json()["detail"]

        wait_for(lambda: create().is_success)
        assert all(api.get(f"issues/{key}").is_success for key in acknowledged)
        assert api.get(f"attachments/{kept['id']}/content").content == content
        assert upload(b"Room again").is_success
        assert "Wrote" in airside("backup disk/team.zip")


@pytest.fixture
def remote(make_repo, tmp_path):
    with served_clone(make_repo(), tmp_path) as url:
        git(tmp_path / "remote.git", "config", "http.receivepack", "true")
        yield url, tmp_path / "remote.git"


def test_a_daemons_full_disk_is_named_drops_no_work_and_its_tasks_go_on_once_there_is_room(
    new_stack, terminal, on_small_disk, remote
):
    clocks = QUICK_CLOCKS | {"AIRSIDE_CLOCKS__RETRY_BACKOFF": 1}  # the server hears of the disk before it retries
    client, (url, repo) = new_stack(clocks, ["--no-daemon"]).client, remote
    client.post("repos", {"name": "shop", "url": url})
    home = terminal.root / "disk/home"
    token = client.post("machines", {"name": "small"})["token"]
    settings = {"AIRSIDE_HOME": str(home), "AIRSIDE_DAEMON_URL": client.url, "AIRSIDE_DAEMON_TOKEN": token}
    daemon = on_small_disk(16, ["sh", "-c", 'exec "$@" >>disk/log 2>&1', "sh", *AIRSIDE, "daemon", "run"], settings)
    wait_for(lambda: client.machines.all()[0]["runtimes"], timeout=120)
    disk = seen_by(daemon, home.parent)

    def start(*steps):
        return Job(client, *steps, repos=["shop"])

    def release(job):
        (disk / job.worktree().relative_to(home.parent) / "go").touch()

    def troubles():
        return {each["detail"] for each in client.machines.all()[0]["runtimes"] if each["state"] == "broken"}

    def failure(job):
        found = wait_for(lambda: [attempt["failure"] for attempt in job.attempts() if attempt["failure"]])[0]
        assert found["code"] == "disk_full", found
        wait_for(lambda: "an online scripted runtime" in (job.task()["waiting_for"] or ""))
        assert troubles() == {"The machine's disk is full."}
        return found["message"]

    def retried(job):
        assert (task := job.ended())["status"] == "completed", task
        assert {attempt["failure"]["code"] for attempt in job.attempts() if attempt["failure"]} == {"disk_full"}
        assert not troubles()
        return git(repo, "show", f"airside/{job.key}-{job.agent}:work.txt")

    # While preparing: with no room at all, and with room to get part of the way.
    for room in (0, 16, 32):
        with filled(disk, but=room * 1024):
            job = start(f"write work.txt Room for {room}", "say Done.")
            failure(job)
        assert retried(job) == f"Room for {room}"

    # While the agent talks, with no room for the spool; and with room for that, but not for the commit.
    for room in (0, 12):
        job = start("write work.txt Precious", "think Written", "wait go", "think Heard on a full disk", "say Done.")
        job.thought("Written")
        with filled(disk, but=room * 1024):
            release(job)
            told = [failure(job), *job.bodies("error")]
            assert any(f"stays in {job.worktree()}" in each for each in told)
            assert "Heard on a full disk" in job.bodies("thought")
        assert retried(job) == "Precious"
    assert daemon.poll() is None


FORTY_DAYS = """
import json, os, sys
from datetime import UTC, datetime, timedelta
from airside_cli.backups import archive
from airside_cli.backups.schedule import Schedule
from airside_protocol.problems import Problem

schedule, start, url = Schedule(), datetime.now(UTC), sys.argv[1]
for hour in range(40 * 24):
    try:
        warning = schedule.take("scheduled", url, start + timedelta(hours=hour)).warning
    except Problem as problem:
        warning = str(problem)
    print(json.dumps([sorted(os.listdir(schedule.folder)), warning]))
try:
    archive.write(schedule.folder / "by-hand.zip", url, schedule)
except Problem as problem:
    print(json.dumps([sorted(os.listdir(schedule.folder)), str(problem)]))
"""


def test_backups_that_fill_their_disk_are_still_pruned(new_stack, terminal, on_small_disk):
    stack = new_stack(args=["--no-daemon"])
    stack.client.send("POST", "attachments", bytes(3 * MEGABYTE), name="large")
    settings = {"AIRSIDE_BACKUP_FOLDER": str(terminal.root / "disk"), "AIRSIDE_BACKUP_KEEP_DAYS": "30"}
    settings["AIRSIDE_HOME"] = str(stack.home)
    run = on_small_disk(12, [sys.executable, "-c", FORTY_DAYS, stack.database_url], settings)
    *hours, by_hand = map(json.loads, run.stdout)

    assert len(hours) == 40 * 24
    assert all(files and all(name.endswith(".zip") for name in files) for files, _ in hours)
    assert [hour for hour, (_, warning) in enumerate(hours) if not warning] == [0, 1, 2, 720, 721, 722]
    assert "no room" in hours[3][1]
    assert not set(hours[2][0]) & set(hours[-1][0])
    assert by_hand[0] == hours[-1][0]
    assert "No space left" in by_hand[1]

"""Small disks are tmpfs mounts that bubblewrap makes, where Airside runs as an ordinary user."""

import asyncio
import contextlib
import json
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from airside_chassis import conda
from airside_cli.stack import servers
from airside_cli.stack.ports import free_port
from tests.support.stack import AIRSIDE, wait_for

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
            process = subprocess.Popen(arguments, cwd=terminal.root, env=env, stdout=subprocess.PIPE, text=True)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        yield start


def test_a_full_disk_refuses_clearly_loses_nothing_and_heals(terminal, on_small_disk):
    port, disk = free_port(), terminal.root / "disk"
    up = on_small_disk(100, [*AIRSIDE, "up", "--no-daemon", "--port", port], {"AIRSIDE_HOME": str(disk / "home")})
    assert any("Ctrl-C" in line for line in up.stdout)
    [jailed] = psutil.Process(up.pid).children()[0].children()
    inside = Path(f"/proc/{jailed.pid}/root{disk}")
    token = json.loads((inside / "home/stack/secrets.json").read_text())["owner_token"]
    base, headers = f"http://127.0.0.1:{port}/api/v1/workspaces/main", {"Authorization": f"Bearer {token}"}
    acknowledged = []

    with httpx.Client(base_url=base, headers=headers, timeout=60) as api:

        def create():
            reply = api.post("issues", json={"title": "Words", "body": " ".join(map(str, range(3000)))})
            if reply.is_success:
                acknowledged.append(reply.json()["key"])
            return reply

        assert create().is_success
        with pytest.raises(OSError, match="No space"):
            (inside / "ballast").write_bytes(bytes(100 * MEGABYTE))
        refused = wait_for(lambda: [reply for reply in (create(),) if reply.is_error])[0]
        assert refused.status_code in (503, 507)
        assert "disk" in refused.json()["detail"]

        (inside / "ballast").unlink()
        wait_for(lambda: create().is_success)
        assert all(api.get(f"issues/{key}").is_success for key in acknowledged)


FORTY_DAYS = """
import json, os, sys
from datetime import UTC, datetime, timedelta
from airside_cli.backups import archive
from airside_cli.backups.schedule import Schedule
from airside_cli.stack.health import status
from airside_protocol.problems import Problem

schedule, start, url = Schedule.from_environment(), datetime.now(UTC), sys.argv[1]
for hour in range(40 * 24):
    try:
        schedule.take("scheduled", url, "key", start + timedelta(hours=hour))
    except Problem:
        pass
    warnings = [each for each in status()["warnings"] if "backup at" in each]
    print(json.dumps([sorted(os.listdir(schedule.folder)), warnings]))
try:
    archive.write(schedule.folder / "by-hand.zip", url, "key")
except Problem as problem:
    print(json.dumps([sorted(os.listdir(schedule.folder)), str(problem)]))
"""


def test_backups_that_fill_their_disk_are_still_pruned(new_stack, terminal, on_small_disk):
    stack = new_stack(args=["--no-daemon"])
    (terminal.home / "files").mkdir(parents=True)
    (terminal.home / "files/large").write_bytes(bytes(3 * MEGABYTE))
    settings = {"AIRSIDE_BACKUP_FOLDER": str(terminal.root / "disk"), "AIRSIDE_BACKUP_KEEP_DAYS": "30"}
    run = on_small_disk(12, [sys.executable, "-c", FORTY_DAYS, stack.database_url], settings)
    *hours, by_hand = map(json.loads, run.stdout)

    assert len(hours) == 40 * 24
    assert all(files and all(name.endswith(".zip") for name in files) for files, _ in hours)
    assert [hour for hour, (_, warnings) in enumerate(hours) if not warnings] == [0, 1, 2, 720, 721, 722]
    assert "no room" in hours[3][1][0]
    assert not set(hours[2][0]) & set(hours[-1][0])
    assert by_hand[0] == hours[-1][0]
    assert "No space left" in by_hand[1]

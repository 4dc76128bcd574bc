"""The embedded PostgreSQL: its data folder, and how it is run."""

import asyncio
import contextlib
import os
import pwd
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from airside_chassis.home import home
from airside_cli.stack.children import Child
from airside_cli.stack.ports import LOOPBACK
from airside_protocol.problems import Problem

SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",  # a socket's path may not pass 107 bytes, and a home's can
    "jit": "off",
    "default_toast_compression": "lz4",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "max_connections": "200",
    "random_page_cost": "1.1",
    "log_checkpoints": "off",
    "log_parameter_max_length": "0",
}


def data_folder() -> Path:
    return home() / "postgres"


def _access(data: Path) -> tuple[str, dict[str, Any]]:
    """The name by which PostgreSQL finds `data`, and the options to start it with."""
    options: dict[str, Any] = {"cwd": data, "env": {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}}
    if os.geteuid() != 0:
        return str(data), options
    if sys.platform != "linux":
        raise Problem("start_failed", "PostgreSQL does not run as root: run `airside up` as an ordinary user.")
    # Root's PostgreSQL runs as nobody, who may not pass through the home. It is started inside its folder instead.
    nobody = pwd.getpwnam("nobody")
    if data.stat().st_uid != nobody.pw_uid:
        for path in [*data.rglob("*"), data]:
            os.lchown(path, nobody.pw_uid, nobody.pw_gid)
    return "/proc/self/cwd", options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _create(programs: Path, data: Path, password: str) -> None:
    """Made aside and renamed, so that the data folder is whole or absent."""
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    name, options = _access(draft)
    locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    initdb = ["initdb", "-D", name, "-U", "airside", "--auth=reject", "--encoding=UTF8", "--no-instructions"]
    initdb += ["--locale=C", f"--lc-ctype={locale}", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    # The password is 256 random bits, so stretching it would only slow every connection down.
    setup = f"set scram_iterations = 1\nalter role airside password '{password}'\ncreate database airside\n"
    single = ["postgres", "--single", "-D", name, "-c", "exit_on_error=on", "-c", "log_min_error_statement=panic"]
    for (program, *arguments), text in ((initdb, ""), ([*single, "postgres"], setup)):
        done = subprocess.run([programs / program, *arguments], input=text, text=True, capture_output=True, **options)
        if done.returncode:
            shutil.rmtree(draft, ignore_errors=True)
            raise Problem("start_failed", f"Could not create the database: {' '.join(done.stderr.split())}")
    with (draft / "pg_hba.conf").open("w") as rules:
        rules.write(f"host all all {LOOPBACK}/32 scram-sha-256\n")
        rules.flush()
        os.fsync(rules.fileno())
    draft.rename(data)


def _disown_stale_lock(data: Path) -> None:
    """After a kill, the pid in the lock file may be a zombie's or a stranger's, and PostgreSQL would not start.

    It ignores its parent's pid there, and still checks the rest: that no old process holds its shared memory.
    """
    with contextlib.suppress(FileNotFoundError), (data / "postmaster.pid").open("r+") as lock:
        rest = lock.read().partition("\n")[2]
        lock.seek(0)
        lock.write(f"{os.getpid()}\n{rest}")
        lock.truncate()


async def _is_ready(data: Path, pid: int) -> bool:
    try:
        lines = (data / "postmaster.pid").read_text().splitlines()
    except FileNotFoundError:
        return False
    return len(lines) > 7 and lines[0] == str(pid) and lines[7].strip() == "ready"


async def prepare(programs: Path, data: Path, port: int, password: str) -> Child:
    if not data.exists():
        await asyncio.to_thread(_create, programs, data, password)
    name, options = _access(data)
    command = [str(programs / "postgres"), "-D", name, "-p", str(port)]
    command += [f"--{setting}={value}" for setting, value in SETTINGS.items()]
    # The processes of a killed PostgreSQL take a moment to notice and leave.
    return Child(
        "postgres", command, partial(_is_ready, data), partial(_disown_stale_lock, data), options, start_attempts=20
    )

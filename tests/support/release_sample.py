"""Stores a sample of this release's data, which every later release must open.

Run `python -m tests.support.release_sample` on Linux once for each release, and commit what it writes.
"""

import asyncio
import importlib.metadata
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from airside_chassis import conda
from airside_cli.stack import servers
from airside_protocol.digests import digest
from tests.support.board import script
from tests.support.stack import Stack, create_repo, plain_path, wait_for

SAMPLES = Path(__file__).parents[1] / "stack/samples"
# With a key of the operator's own, a backup holds no secret.
SETTINGS = {"AIRSIDE_SECRET_KEY": "the key of the samples", "USER": "owner"}
ROOT = Path("/srv/sample")
MACHINE_TOKEN = "air_machine_sample"
LAST_WORDS = "Finished while the server was away."


def settled(client):
    """The resources that no later release may change by opening them."""
    return {path: client.get(path) for path in ("issues/AIR-1", "issues/AIR-1/comments", "tasks?issue=AIR-1")}


def fill(stack, target):
    client = stack.client
    stack.cli("repo", "add", create_repo(stack.root / "shop"))
    client.agents.create({"name": "scripted", "runtime": "scripted", "env": {"GREETING": "a stored secret"}})

    def start(title, *steps):
        issue = client.issues.create({"title": title, "body": script(*steps)})
        client.issues.assign(issue["key"], to="scripted")
        return client.tasks.all(issue=issue["key"])[0]

    done = start("修复登录 page", "write NOTES.md Noted", "usage 1200 340 0.05", "say Wrote the notes.")
    assert client.tasks.wait(done["id"])["status"] == "completed"
    expected = json.dumps(settled(client), indent=2, ensure_ascii=False)
    (target / "resources.json").write_text(expected + "\n", encoding="utf-8")

    # A second task ends while the server is frozen, so that its last reports exist only in the daemon's spool.
    task = start("In flight", "think Begun", "wait go", f"say {LAST_WORDS}")
    wait_for(lambda: any("Begun" in line["body"] for line in client.sessions.activities(task["session_id"])))
    worktree = Path(client.sessions.get(task["session_id"])["worktree"]["path"])
    stack.sql("update machines set platform = 'linux', token_hash = $1", digest(MACHINE_TOKEN))
    stack.cli("backup", target / "server.zip")
    os.kill(stack.pids()["server"], signal.SIGSTOP)
    (worktree / "go").touch()
    wait_for(lambda: any(b'"kind":"finished"' in path.read_bytes() for path in stack.home.rglob("*.spool")))
    for spool in stack.home.rglob("*.spool"):
        copy = target / "home" / spool.relative_to(stack.home)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(spool, copy)
    stack.kill("supervisor", "daemon", "server")


def start_again_anonymously():
    """Paths and the host's name end up in the data, so it is made where neither is this machine's."""
    servers.install("postgres", "redis")
    bwrap = asyncio.run(conda.install("bubblewrap", ["bubblewrap 0.11.*"])) / "bin/bwrap"
    jail = f"""--unshare-user --uid 65534 --gid 65534 --unshare-uts --hostname sample --dev-bind / /
        --tmpfs {ROOT.parent} --dir {ROOT} --setenv XDG_CACHE_HOME""".split()
    os.execv(bwrap, [bwrap, *jail, servers.programs("postgres").parents[3], sys.executable, "-m", __spec__.name])


def main():
    if not ROOT.exists():
        start_again_anonymously()
    target = SAMPLES / importlib.metadata.version("airside")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    stack = Stack(ROOT, plain_path(ROOT / "bin"), SETTINGS).up()
    try:
        fill(stack, target)
    finally:
        stack.down()
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()

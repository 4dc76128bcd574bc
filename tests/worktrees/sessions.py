"""Drives sessions as the daemon does, with a shell script in the real sandbox for an agent."""

import asyncio
import hashlib
import os
import subprocess
import uuid
from pathlib import Path

from airside_chassis.home import allow_local_repo
from airside_daemon import environments
from airside_daemon.sandbox import Sandbox
from airside_daemon.worktrees import deliver, prepare
from airside_protocol.briefs import AgentBrief, Brief, RepoBrief

MEMBER = {
    "GIT_AUTHOR_NAME": "Member",
    "GIT_AUTHOR_EMAIL": "member@example.com",
    "GIT_COMMITTER_NAME": "Member",
    "GIT_COMMITTER_EMAIL": "member@example.com",
    "GIT_OPTIONAL_LOCKS": "0",
}


def sh(cwd, script):
    done = subprocess.run(["sh", "-ec", script], cwd=cwd, env=os.environ | MEMBER, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return os.fsdecode(done.stdout).strip()


def make_repo(path, script="echo a >a.txt; echo b >b.txt; git add .; git commit -qm first"):
    path.mkdir(parents=True)
    sh(path, f"git init -q -b main --template=; {script}")
    allow_local_repo(path)
    return path


def make_remote(checkout):
    remote = checkout.with_name(f"{checkout.name}.git")
    sh(checkout, f"git clone -q --bare . '{remote}'; git remote add origin '{remote}'")
    allow_local_repo(remote)
    return remote


def files(root, skip=(".git",)):
    """Every file's kind and content, by its path."""
    found = {}
    for folder, folders, names in os.walk(root):
        for name in (*folders, *names):
            path = Path(folder, name)
            relative = str(path.relative_to(root))
            if relative in skip:
                continue
            if path.is_symlink():
                found[relative] = ("link", str(path.readlink()))
            elif path.is_file():
                found[relative] = (bool(path.stat().st_mode & 0o100), hashlib.sha256(path.read_bytes()).hexdigest())
        folders[:] = [name for name in folders if str(Path(folder, name).relative_to(root)) not in skip]
    return found


def untouchable(checkout):
    """All of a checkout but the objects and refs that Airside may add."""
    added = ("refs/heads/airside", "refs/airside", "logs/refs/heads/airside", "objects", "lfs/objects")
    return files(checkout, skip=[f".git/{name}" for name in added])


class Session:
    def __init__(self, *sources, agent="claude", sandbox=None, private=False, **settings):
        self.id = str(uuid.uuid4())
        self.agent = agent
        self.private = private
        self.sandbox = sandbox or Sandbox()
        self.repos = [
            RepoBrief(
                id=f"repo-{index}",
                name=Path(source).name.removesuffix(".git"),
                branch=f"airside/AIR-1-{agent}",
                **{"path" if isinstance(source, Path) else "url": str(source)},
                **settings,
            )
            for index, source in enumerate(sources)
        ]

    @property
    def brief(self):
        return Brief(
            task_id="task",
            attempt=1,
            session_id=self.id,
            workspace="main",
            issue=None if self.private else "AIR-1",
            private=self.private,
            title="Fix it",
            agent=AgentBrief(name=self.agent, runtime="claude"),
            repos=self.repos,
            instructions="",
            context="",
            prompts=[],
        )

    def prepare(self):
        self.worktrees = asyncio.run(prepare(self.brief))
        self.path = self.worktrees.cwd
        self.notes = " ".join(self.worktrees.notes)
        return self

    def attempt(self, script, **options):
        async def run():
            await environments.provide(self.brief, self.worktrees, self.sandbox, self.worktrees.notes.append)
            launcher = self.sandbox.launcher(self.worktrees, self.brief, **options)
            try:
                return await launcher.shell(f"set -e; {script}")
            finally:
                await launcher.close()

        return asyncio.run(run())

    def run(self, script, **options):
        outcome = self.attempt(script, **options)
        assert outcome.exit_code == 0, outcome.output
        return outcome.output.strip()

    def deliver(self, **options):
        handover = asyncio.run(deliver(self.id, **options))
        for delivery in handover.deliveries:
            next(repo for repo in self.repos if repo.id == delivery.repo_id).branch = delivery.branch
        return handover

    def task(self, script):
        self.prepare().run(script)
        handover = self.deliver()
        assert handover.failure is None, handover.failure
        return handover

    @property
    def branch(self):
        return self.repos[0].branch


def changed(handover):
    return sorted(file.path for part in handover.changes for file in part.files)

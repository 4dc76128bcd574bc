"""The same few acts in each product, on its default settings, with the same repository and the same `claude`."""

import contextlib
import json
import os
import py_compile
import subprocess
import sys
import uuid
from pathlib import Path

import asyncpg
import httpx
import psutil

from airside_daemon import scripted
from benchmarks.main_job import is_alive
from benchmarks.tracker import timed_import
from tests.support.stack import Daemon, wait_for

_FILL = """
with counted as (
    update workspace set issue_counter = issue_counter + cardinality($2::text[]) where id = $1 returning issue_counter)
insert into issue (workspace_id, title, description, status, priority, creator_type, creator_id, project_id, number,
                   position, last_activity_at)
select $1, new.title, new.body, 'todo', 'none', creator_type, creator_id, project_id,
       issue_counter - cardinality($2) + place, position - place, now()
from counted, (select * from issue where workspace_id = $1 order by position limit 1) top,
     unnest($2, $3::text[]) with ordinality new (title, body, place)
"""


def install_claude(folder):
    """The scripted agent, under a version that both products accept. It can tell when it was `@started`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "agent.py").write_text(Path(scripted.__file__).read_text().replace('"1.0.0 (', '"2.1.0 ('))
    py_compile.compile(folder / "agent.py", folder / "agent.pyc")
    (folder / "claude").write_text(
        "#!/bin/bash\n"
        "export AIRSIDE_SCRIPT=${AIRSIDE_SCRIPT//@started/$EPOCHREALTIME}\n"
        f'exec {Path(sys.executable).resolve()} -IS {folder}/agent.pyc "$@"\n'
    )
    (folder / "claude").chmod(0o755)


class Product:
    database = None

    def call(self, method, path, body=None):
        response = self.http.request(method, self.prefix + path, json=body)
        assert response.is_success, f"{method} {path}: {response.text}"
        return response.json() if response.content else None

    async def sql(self, query, *arguments):
        self.database = self.database or await asyncpg.connect(self.database_url)
        return await self.database.fetch(query, *arguments)


class Airside(Product):
    name, prefix = "Airside", "/api/v1/workspaces/main"
    line, result = "activity.created", "comment.created"
    board, search, comment = "/issues?status=todo&order=manual&limit=50", "/search?limit=20&q=", "body"

    def __init__(self, stack, repo):
        self.url, self.headers = stack.url, {"Authorization": f"Bearer {stack.token}"}
        self.http = httpx.Client(base_url=self.url, headers=self.headers, timeout=120)
        self.stack, self.database_url = stack, stack.database_url
        self.pids = {name: stack.pids()[name] for name in ("server", "daemon", "nats", "redis")}
        self.feed, self.greeting = f"{self.url.replace('http', 'ws', 1)}{self.prefix}/events", None
        self.help = lambda: stack.cli("--help")
        stack.cli("repo", "add", repo)

    def start_daemons(self, running, root, count):
        pids = []
        for first in range(0, count, 4):
            homes = [root / str(number) for number in range(first, min(count, first + 4))]
            for daemon in [Daemon(home, self.stack.env["PATH"], self.stack.client).start(False) for home in homes]:
                running.callback(daemon.kill)
                wait_for(lambda id=daemon.machine["id"]: self.call("GET", f"/machines/{id}")["runtimes"])
                pids.append(daemon.process.pid)
        return pids

    async def fill(self, issues):
        if issues:
            file = "".join(f"{title},{body}\n" for title, body in [("Title", "Description"), *issues])
            timed_import(self.stack.client, len(issues), file.encode())

    def agent(self, script):
        fields = {"name": uuid.uuid4().hex, "runtime": "claude", "env": {"AIRSIDE_SCRIPT": script}}
        return self.call("POST", "/agents", fields)["id"]

    def new_issue(self, title, text=""):
        return {"title": title, "body": text}

    def issue(self, title):
        return self.call("POST", "/issues", self.new_issue(title))["key"]

    def assign(self, issue, agent):
        self.call("POST", f"/issues/{issue}/assign", {"to": agent})

    def rename(self, issue, title):
        self.call("PATCH", f"/issues/{issue}", {"title": title})

    def task(self, issue):
        return self.call("GET", f"/tasks?issue={issue}")["items"][0]

    def stop_path(self, issue):
        return f"/tasks/{self.task(issue)['id']}/stop"

    def stored(self, issue):
        return self.call("GET", f"/sessions/{self.task(issue)['session_id']}")["last_seq"]


class Multica(Product):
    name, prefix = "Multica", "/api"
    line, result = "task:message", "comment:created"
    board, search, comment = "/issues?status=todo&limit=50", "/issues/search?limit=20&q=", "content"

    def __init__(self, options, path):
        url, token = self.url, self.token = options.url, options.token
        self.cli, self.path, self.database_url = options.cli, path, options.database_url
        self.pids = {"server": options.server_pid}
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120)
        slug = f"side-{uuid.uuid4().hex[:8]}"
        self.workspace = self.call("POST", "/workspaces", {"name": slug, "slug": slug})["id"]
        self.headers = {"Authorization": f"Bearer {token}", "X-Workspace-ID": self.workspace}
        self.http.headers.update(self.headers)
        self.feed = f"{url.replace('http', 'ws', 1)}/ws?workspace_id={self.workspace}"
        self.greeting = json.dumps({"type": "auth", "payload": {"token": token}})

    @contextlib.contextmanager
    def _daemon(self, home, *profile):
        home.mkdir(parents=True)
        env = {"HOME": str(home), "PATH": self.path, "MULTICA_SERVER_URL": self.url}
        env["IS_SANDBOX"] = os.environ.get("IS_SANDBOX", "")  # or it will not start `claude` as root

        def run(*words):
            subprocess.run([self.cli, *words, *profile], env=env, cwd=home, check=True, capture_output=True, timeout=60)

        self.help = lambda: run("--help")
        run("config", "set", "server_url", self.url)
        run("login", "--token", self.token)
        with (home / "daemon.log").open("w") as log:
            command = [self.cli, "daemon", "start", "--foreground", *profile]
            process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        try:
            yield process.pid
        finally:
            process.kill()
            process.wait()

    @contextlib.contextmanager
    def at_work_on(self, repo, home):
        with self._daemon(home) as self.pids["daemon"]:
            [runtime] = wait_for(lambda: self.call("GET", "/runtimes"))
            self.runtime, self.project = runtime["id"], self.call("POST", "/projects", {"title": "Work"})["id"]
            folder = {"local_path": str(repo), "daemon_id": runtime["daemon_id"], "execution_mode": "worktree"}
            resource = {"resource_type": "local_directory", "resource_ref": folder}
            self.call("POST", f"/projects/{self.project}/resources", resource)
            yield

    def start_daemons(self, running, root, count):
        """A daemon's own port follows from the sum of the letters of its profile."""
        profiles = ["z" * (n // 25) + "a" * (10 - n // 25) + chr(ord("a") + n % 25) for n in range(count)]
        pids = [running.enter_context(self._daemon(root / name, "--profile", name)) for name in profiles]

        def living():
            return [pid for pid in pids if is_alive(psutil.Process(pid))]

        def online():
            return sum(each["status"] == "online" for each in self.call("GET", "/runtimes"))

        wait_for(lambda: online() > len(living()), timeout=300)
        if len(living()) < count:  # as when its port was taken
            print(f"Only {len(living())} of Multica's daemons started.", file=sys.stderr)
        return living()

    async def fill(self, issues):
        """It has no import, and its API would take a quarter of an hour."""
        await self.sql(_FILL, self.workspace, [title for title, _ in issues], [body for _, body in issues])

    def agent(self, script):
        fields = {"name": uuid.uuid4().hex, "runtime_id": self.runtime, "custom_env": {"AIRSIDE_SCRIPT": script}}
        return self.call("POST", "/agents", fields | {"max_concurrent_tasks": 20})["id"]

    def new_issue(self, title, text=""):
        return {"title": title, "description": text, "status": "todo", "project_id": self.project}

    def issue(self, title):
        return self.call("POST", "/issues", self.new_issue(title))["id"]

    def assign(self, issue, agent):
        self.call("PUT", f"/issues/{issue}", {"assignee_type": "agent", "assignee_id": agent})

    def rename(self, issue, title):
        self.call("PUT", f"/issues/{issue}", {"title": title})

    def task(self, issue):
        return self.call("GET", f"/issues/{issue}/task-runs")[0]

    def stop_path(self, issue):
        return f"/issues/{issue}/tasks/{self.task(issue)['id']}/cancel"

    def stored(self, issue):
        return len(self.call("GET", f"/tasks/{self.task(issue)['id']}/messages"))

"""The same few acts in each product, on its default settings, with the same repository and the same `claude`."""

import contextlib
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import psutil

from airside_daemon import scripted
from tests.support.stack import wait_for


def install_claude(folder):
    """The scripted agent, under a version that both products accept."""
    source = Path(scripted.__file__).read_text().replace('"1.0.0 (', '"2.1.0 (')
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "claude").write_text(f"#!{Path(sys.executable).resolve()} -IS\n{source}")
    (folder / "claude").chmod(0o755)


class Product:
    def call(self, method, path, body=None):
        response = self.http.request(method, self.prefix + path, json=body)
        assert response.is_success, f"{method} {path}: {response.text}"
        return response.json() if response.content else None

    def memory(self):
        return {name: psutil.Process(pid).memory_info().rss / 2**20 for name, pid in self.pids.items()}


class Airside(Product):
    name, prefix = "Airside", "/api/v1/workspaces/main"
    line, result = "activity.created", "comment.created"
    board, search, comment = "/issues?status=todo&limit=50", "/search?limit=20&q=", "body"

    def __init__(self, stack, repo):
        self.url, self.headers = stack.url, {"Authorization": f"Bearer {stack.token}"}
        self.http = httpx.Client(base_url=self.url, headers=self.headers, timeout=120)
        self.pids = {name: stack.pids()[name] for name in ("server", "daemon")}
        self.feed, self.greeting = f"{self.url.replace('http', 'ws', 1)}{self.prefix}/events", None
        self.help = lambda: stack.cli("--help")
        stack.cli("repo", "add", repo)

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

    def __init__(self, url, token, cli, server_pid):
        self.url, self.token, self.cli, self.pids = url, token, cli, {"server": server_pid}
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120)
        slug = f"side-{uuid.uuid4().hex[:8]}"
        self.workspace = self.call("POST", "/workspaces", {"name": slug, "slug": slug})["id"]
        self.headers = {"Authorization": f"Bearer {token}", "X-Workspace-ID": self.workspace}
        self.http.headers.update(self.headers)
        self.feed = f"{url.replace('http', 'ws', 1)}/ws?workspace_id={self.workspace}"
        self.greeting = json.dumps({"type": "auth", "payload": {"token": token}})

    @contextlib.contextmanager
    def daemon(self, home, path, repo):
        home.mkdir()
        env = {"HOME": str(home), "PATH": path, "MULTICA_SERVER_URL": self.url}
        env["IS_SANDBOX"] = os.environ.get("IS_SANDBOX", "")  # or it will not start `claude` as root

        def run(*words):
            subprocess.run([self.cli, *words], env=env, cwd=home, check=True, capture_output=True, timeout=60)

        self.help = lambda: run("--help")
        run("config", "set", "server_url", self.url)
        run("login", "--token", self.token)
        with (home / "daemon.log").open("w") as log:
            process = subprocess.Popen([self.cli, "daemon", "start", "--foreground"], env=env, stdout=log, stderr=log)
        try:
            self.pids["daemon"] = process.pid
            [runtime] = wait_for(lambda: self.call("GET", "/runtimes"))
            self.runtime, self.project = runtime["id"], self.call("POST", "/projects", {"title": "Work"})["id"]
            folder = {"local_path": str(repo), "daemon_id": runtime["daemon_id"], "execution_mode": "worktree"}
            resource = {"resource_type": "local_directory", "resource_ref": folder}
            self.call("POST", f"/projects/{self.project}/resources", resource)
            yield self
        finally:
            process.terminate()
            process.wait()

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

"""Issues that are handed to an agent, followed through the REST API as a member would."""

import uuid
from pathlib import Path

import psutil

from tests.support.board import script
from tests.support.stack import wait_for

QUICK_CLOCKS = {
    f"AIRSIDE_CLOCKS__{name.upper()}": value
    for name, value in {"heartbeat": 0.5, "offer": 2, "sweep": 0.2, "retry_backoff": 0.05}.items()
}


def new_agent(client, runtime="scripted", **fields):
    return client.post("agents", {"name": f"agent-{uuid.uuid4().hex[:8]}", "runtime": runtime, **fields})["name"]


def processes_with(word):
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if word in " ".join(p.info["cmdline"] or []) and p.info["status"] != "zombie"]


class Job:
    """A new issue whose body is a script, delegated to a new scripted agent unless `to` names one."""

    def __init__(self, client, *steps, to=None, agent=None, **fields):
        self.client, self.agent = client, to or new_agent(client, **(agent or {}))
        issue = {"title": "A job", "body": script(*steps), "to": self.agent, "repos": [], **fields}
        self.key = client.post("issues", issue)["key"]

    def tasks(self):
        return sorted(self.client.all("tasks", issue=self.key), key=lambda task: task["created_at"])

    def task(self):
        return self.tasks()[-1]

    def ended(self, count=1):
        """The issue's task of that number, once it is over and its work is saved."""

        def over():
            tasks = self.tasks()[count - 1 : count]
            return tasks and tasks[0]["saved"] and tasks[0]

        return wait_for(over, timeout=120)

    def attempts(self):
        return list(self.client.all(f"tasks/{self.task()['id']}/attempts"))

    def first_failure(self):
        return wait_for(lambda: next((each["failure"] for each in self.attempts() if each["failure"]), None))

    def session(self):
        return self.client.get(f"sessions/{self.task()['session_id']}")

    def activities(self, type=None):
        rows = self.client.all(f"sessions/{self.task()['session_id']}/activities")
        return [row for row in rows if type in (None, row["type"])]

    def bodies(self, type):
        return [row["body"] for row in self.activities(type) if not row["ephemeral"]]

    def thought(self, words):
        return wait_for(lambda: [row for row in self.activities("thought") if words in row["body"]])[0]

    def question(self):
        return wait_for(lambda: self.session()["question"])

    def answer(self, text):
        self.client.post(f"sessions/{self.task()['session_id']}/prompts", {"body": text})

    def comment(self, text):
        return self.client.post(f"issues/{self.key}/comments", {"body": text})

    def replies(self):
        comments = self.client.all(f"issues/{self.key}/comments")
        return [comment["body"] for comment in comments if comment["author"]["type"] == "agent"]

    def status(self):
        return self.client.get(f"issues/{self.key}")["status"]

    def stop(self):
        self.client.post(f"tasks/{self.task()['id']}/stop")

    def worktree(self):
        return Path(wait_for(lambda: self.session()["worktree"])["path"])

    def release(self, name="go"):
        """Lets a `wait go` step go on."""
        (self.worktree() / name).touch()

"""A workspace with a machine, in which tests hand scripts to the scripted agent."""

import uuid
from pathlib import Path

from tests.support.stack import wait_for


def script(*steps):
    return "\n".join(["```script", *steps, "```"])


class Board:
    def __init__(self, workspace, daemon=None):
        self.workspace, self.client, self.daemon = workspace, workspace.client, daemon
        self.cli, self.json, self.refusal = workspace.cli, workspace.json, workspace.refusal

    def agent(self, *steps, **fields):
        """A new agent's name. The steps are what it does when its prompt has no script."""
        name = fields.pop("name", f"bot-{uuid.uuid4().hex[:8]}")
        env = {"AIRSIDE_SCRIPT": "\n".join(steps or ["say Done."])}
        return self.client.agents.create({"name": name, "runtime": "scripted", "env": env, **fields})["name"]

    def issue(self, *steps, **fields):
        """A new issue's key."""
        return self.client.issues.create({"title": "Work", "body": script(*steps) if steps else "", **fields})["key"]

    def tasks(self, key):
        return self.client.tasks.all(issue=key)

    def status(self, key):
        return self.client.issues.get(key)["status"]

    def session(self, key, agent=None):
        return next(s for s in self.client.sessions.all(issue=key) if agent in (None, s["agent"]["name"]))

    def prompts(self, session):
        return self.client.all(f"sessions/{session['id']}/prompts")

    def activities(self, task):
        return list(self.client.sessions.activities(task["session_id"], task=task["id"]))

    def given(self, task):
        return self.client.all(f"tasks/{task['id']}/attempts")[-1]["given"]

    def said(self, key, words, agent=None):
        """Wait until an agent has said these words, and return its session."""

        def session():
            for found in self.client.sessions.all(issue=key):
                if agent in (None, found["agent"]["name"]) and any(
                    words in activity["body"] for activity in self.client.sessions.activities(found["id"])
                ):
                    return self.client.sessions.get(found["id"])
            return None

        return wait_for(session, what=f"{words!r} on {key}")

    def release(self, session, name="go"):
        """Let an agent past its step `wait go`."""
        Path(session["worktree"]["path"], name).touch()

    def settle(self, key):
        """Wait until the issue's tasks have all ended, and return them."""
        return wait_for(lambda: (tasks := self.tasks(key)) and all(t["saved"] for t in tasks) and tasks, 120)

"""A real Airside whose machine has the real CLIs, all pointed at one scripted model."""

import os
import shlex
import uuid
from pathlib import Path

from tests.support import real_clis
from tests.support.scripted_model import Shell
from tests.support.stack import create_repo, wait_for

ONE_SHOT = """
[one-shot]
family = "oneshot"
executable = "claude"
args = ["-p", "{request}", "--allowedTools", "Bash"]
variables = ["ANTHROPIC_*", "CLAUDE_CODE_*"]
"""


def start_board(new_stack, model, kinds, **env):
    stack = new_stack(env=env, start=False)
    stack.env["PATH"] = os.pathsep.join([*real_clis.search_path(*kinds), stack.env["PATH"]])
    stack.home.mkdir(mode=0o700)
    (stack.home / "runtimes.toml").write_text(ONE_SHOT)
    for kind in kinds:
        stack.env |= real_clis.point_at(kind, model.url, Path(stack.env["HOME"]))
    return stack.up(cwd=create_repo(stack.root / "user" / "sample"))


class Job:
    """A new agent of one kind, and its issue."""

    def __init__(self, stack, model, kind):
        self.stack, self.client, self.model, self.kind = stack, stack.client, model, kind
        self.repo = stack.root / "user" / "sample"
        self.name = f"{kind}-{uuid.uuid4().hex[:6]}"

    def hire(self, **fields):
        self.client.agents.create({"name": self.name, "runtime": self.kind, **fields})
        return self

    def upload(self, name, content):
        """Attaches a file to the issue, or keeps it for the issue that will link to it. Returns Markdown for it."""
        issue = {"issue": self.key} if hasattr(self, "key") else {}
        return f"![{name}]({self.client.send('POST', 'attachments', content, name=name, **issue).json()['url']})"

    def assign(self, *steps, body="", repo="sample", **script):
        self.model.play(*steps, **script)
        fields = {"title": "Mend the flux capacitor", "body": body, "to": self.name, "repos": [repo]}
        self.key = self.client.issues.create(fields)["key"]
        return self

    def comment(self, text, *steps, **script):
        self.model.play(*steps, **script)
        self.client.issues.comment(self.key, text)
        return self

    @property
    def tasks(self):
        return sorted(self.client.tasks.all(issue=self.key), key=lambda task: task["created_at"])

    @property
    def session(self):
        return self.client.sessions.get(self.tasks[-1]["session_id"])

    @property
    def activities(self):
        return list(self.client.sessions.activities(self.session["id"]))

    @property
    def responses(self):
        return [each["body"] for each in self.client.issues.comments(self.key) if each["author"]["name"] == self.name]

    @property
    def worktree(self):
        return Path(wait_for(lambda: self.session["worktree"])["path"])

    def ended(self):
        return wait_for(lambda: (task := self.tasks[-1])["saved"] and task, timeout=120)

    def completed(self):
        task = self.ended()
        assert (task["outcome"], task["failure"], task["attempt"]) == ("completed", None, 1), task
        return task

    def question(self):
        wait_for(lambda: self.session["question"] or self.tasks[-1]["saved"], timeout=120)
        assert self.session["question"], self.activities
        return self.session["question"]

    def held(self):
        """Waits until the agent is inside a `hold` step."""
        wait_for(lambda: (self.worktree / "held").exists(), timeout=120)
        return self

    def release(self):
        (self.worktree / "released").touch()


def hold(mark="waiting"):
    loop = "touch held; until [ -e released ]; do sleep 0.05; done"
    return Shell(f"sh -c {shlex.quote(loop)} {mark}")

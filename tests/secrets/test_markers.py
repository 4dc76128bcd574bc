"""Markers in a private chat and in secrets are found in nothing that another member, her agent or the remote reads."""

import json
import random
import string

import pytest

from tests.secrets.searching import holding, in_git, on_disk, readable_by
from tests.support.board import Board, script
from tests.support.jobs import Job
from tests.support.members import add_member
from tests.support.stack import create_repo, git, wait_for

SEEDS = [1, 2]
STEPS = 7


class Team:
    """An owner with secrets and a chat, and another member who shares her machine."""

    def __init__(self, workspace, daemon, folder, seed):
        self.random, self.owner, self.daemon = random.Random(seed), workspace.client, daemon
        self.board, self.bea = Board(workspace, daemon), add_member(workspace, "Bea")
        self.secrets, self.private, self.chat_ids, self.chat = [], [], [], None
        self.owner.machines.edit(daemon.name, {"shared": True})
        self.remote = folder / "remote.git"
        git(folder, "clone", "--quiet", "--bare", create_repo(folder / "source"), self.remote)
        daemon.cli("repo", "add", self.remote.as_uri())
        clone = create_repo(folder / "clone", {".gitignore": ".env\n"})
        lines = f"{self.name()}={self.secret()}\nDATABASE_URL=mysql://db/shop?pwd={self.secret()}\nMODE=production\n"
        (clone / ".env").write_text(lines)
        options = ["--copy-ignored", ".env", "--setup", "cat .env; env", "--setup-env", f"PULL={self.secret(12)}"]
        daemon.cli("repo", "add", clone, *options, "--check", "cat .env; env")
        env = {self.name(): self.secret(), "HOOK": f"https://hooks.invalid/T0/{self.secret(24)}"}
        server = {"url": f"https://mcp.invalid/mcp?{self.name().lower()}={self.secret()}"}
        self.agent = self.owner.agents.create(
            {"name": "keeper", "runtime": "scripted", "env": env, "mcp_servers": {"docs": server}}
        )["name"]

    def name(self):
        return "V_" + "".join(self.random.choices(string.ascii_uppercase, k=5))

    def _marker(self, length):
        return "".join(self.random.choices(string.ascii_letters, k=length - 2)) + str(self.random.randint(10, 99))

    def secret(self, length=None):
        self.secrets.append(self._marker(length or self.random.choice([7, 10, 20])))
        return self.secrets[-1]

    def confidence(self):
        self.private.append(self._marker(14))
        return self.private[-1]

    def print_secrets(self):
        shown = "shell env; cat .env; cat ../../files/cli/*.json"
        uses = [
            "say {result}",
            "think {result}",
            "shell (env; cat .env) | tee ~/history > $TMPDIR/log",
            'shell (env; cat .env) > ~/out.txt\ntool attach_file {"path": "~/out.txt"}',
            f"tool comment {json.dumps({'body': self._leak()})}",
            f"tool create_issue {json.dumps({'title': self._leak(), 'body': self._leak()})}",
        ]
        steps = [step for use in self.random.sample(uses, len(uses)) for step in (shown, use)]
        agent = self.owner.agents.edit(self.agent, {"env": {"AIRSIDE_SCRIPT": "\n".join([*steps, "write a.txt A"])}})
        key = self.owner.issues.create({"title": "Work", "to": agent["name"], "repos": ["clone"]})["key"]
        assert self.board.settle(key)[0]["failure"] is None
        assert "[masked]" in self.owner.all(f"issues/{key}/comments")[0]["body"]
        assert len(self.owner.all(f"issues/{key}/attachments")) == 1

    def _leak(self):
        """What an agent that has read the secrets may write. It never sees the setup's."""
        return " ".join(secret for secret in self.secrets if len(secret) != 12)

    def talk(self):
        steps = script(f"write {self.confidence()}.txt {self.confidence()}", f"say {self.confidence()}")
        self._say(f"{self.confidence()}\n\n{steps}")

    def _say(self, body):
        if self.chat:
            self.owner.sessions.say(self.chat, body)
        else:
            self.chat = self.owner.post("chats", {"agent": self.agent, "body": body, "repos": ["remote"]})["id"]
            self.chat_ids.append(self.chat)
        wait_for(lambda: all(task["saved"] for task in self._chat_tasks()))
        assert not any(task["failure"] for task in self._chat_tasks()), self._chat_tasks()[0]["failure"]
        self.chat_ids += [task["id"] for task in self._chat_tasks()]

    def _chat_tasks(self):
        return [task for task in self.owner.tasks.all() if task["session_id"] == self.chat]

    def publish_and_talk_on(self):
        """A new chat's first work is meant for its issue. Its first line, and all that follows, are not."""
        self.chat = None
        self._say(f"{self.confidence()}\n\n{script('write meant.txt For the team')}")
        key = self.owner.post(f"chats/{self.chat}/issue", {"title": "Go on", "body": script("write b.txt B")})["key"]
        self.talk()
        self.owner.issues.assign(key, to=self.agent)
        branch = self.board.settle(key)[0]["branch"]
        assert git(self.remote, "ls-tree", "--name-only", branch).split() == ["README.md", "b.txt", "meant.txt"]
        self.talk()
        self.owner.post(f"issues/{key}/comments", {"body": script("write c.txt C")})
        wait_for(lambda: len(self.board.tasks(key)) == 2)
        self.board.settle(key)

    def delete_chat(self):
        if self.chat:
            self.owner.delete(f"chats/{self.chat}")
            self.chat = None

    def look_around(self):
        """Her agent reads all that git and its home offer, and prints it so that masking cannot hide a find."""
        everything = "git cat-file --batch-all-objects --batch; git for-each-ref; env; grep -r '' ~"
        look = f"shell ({everything}) | tr -cd '[:print:]\\012' | rev"
        job = Job(self.bea, look, repos=["remote"])
        assert job.ended()["failure"] is None
        seen = "".join(row["result"] or "" for row in job.activities("action"))
        assert "Sample"[::-1] in seen
        assert [marker for marker in self.secrets + self.private if marker[::-1] in seen] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_no_marker_reaches_another_member_her_agent_or_the_remote(workspace, start_daemon, tmp_path, seed):
    team = Team(workspace, start_daemon(workspace.client), tmp_path, f"{seed}")
    every = [team.print_secrets, team.talk, team.publish_and_talk_on, team.delete_chat, team.look_around]
    steps = every + team.random.choices(every, k=STEPS - len(every))
    for step in [*team.random.sample(steps, STEPS), team.look_around]:
        step()
        assert holding({step.__name__: in_git(team.remote)}, team.secrets + team.private) == {}

    answers = readable_by(team.bea, team.chat_ids, queries=[marker[:8] for marker in team.private[:3]])
    assert holding(answers, team.secrets + team.private) == {}
    assert holding(answers, ["=[masked]"])
    assert holding(answers, ["MODE=production"])
    wait_for(lambda: not on_disk(team.daemon.home, team.secrets), 5, what="no secret in clear on the machine")

    for chat in team.owner.all("chats"):
        team.owner.delete(f"chats/{chat['id']}")
    wait_for(lambda: not on_disk(team.daemon.home, team.private), 10, what="the chats' files to go")
    tables = workspace.stack.sql("select tablename from pg_tables where schemaname = 'public'")
    pattern = "|".join(team.private)
    assert [t for (t,) in tables if workspace.stack.sql(f"select from {t} x where x::text ~ $1", pattern)] == []

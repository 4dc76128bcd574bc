"""A connector in a workspace of its own, seen as its admin sees it."""

import contextlib
import importlib

import httpx

from tests.support.board import Board
from tests.support.jobs import QUICK_CLOCKS
from tests.support.stack import wait_for

ENV = QUICK_CLOCKS | {"AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1/32"}


def new_stand_in(kind):
    return importlib.import_module(f"tests.connectors.stand_ins.{kind}").stand_in()


def kill_server(stack):
    """SIGKILL. It returns while the server is still down, and gives a function that waits for the next one."""
    before = stack.pids()["server"]
    stack.kill("server")

    def is_back():
        with contextlib.suppress(httpx.TransportError):
            return stack.pids().get("server", before) != before and httpx.get(f"{stack.url}/readyz").is_success

    return lambda: wait_for(is_back, what="the server to come back")


class Connected(Board):
    """`outside` is the service's stand-in. The steps are the script of the agent that gets the work."""

    def __init__(self, workspace, kind, outside, *steps, daemon=None, **fields):
        super().__init__(workspace, daemon)
        self.outside, self.name = outside, fields.pop("name", kind)
        self.path = f"connectors/{self.name}"
        if kind in ("github", "gitlab", "gitea") and "repo" not in fields:
            repo = {"name": self.name, "url": f"{outside.url}/unused.git"}
            fields["repo"] = self.client.post("repos", repo)["name"]
        defaults = {"settings": outside.settings(), "allow": list(outside.allow), "poll_seconds": 0.2}
        self.agent_name = self.agent(*steps)
        body = {"name": self.name, "kind": kind, "agent": self.agent_name} | defaults | fields
        self.connector = self.client.post("connectors", body)
        outside.hook_url = self.connector["webhook_url"]
        outside.install(self.client, self.name)

    def show(self):
        return self.client.get(self.path)

    def log(self):
        """Oldest first."""
        return self.client.all(f"{self.path}/triggers")[::-1]

    def judged(self, words):
        """The log's entry for the message with these words, once it has an outcome."""

        def entry():
            found = [row for row in self.log() if words in row["summary"]]
            return found and found[0]["outcome"] not in ("pending", "triaging") and found[0]

        return wait_for(entry, what=f"an outcome for {words!r}")

    def issues(self):
        """Oldest first."""
        mine = [
            issue for issue in self.client.all("issues") if (issue["delegate"] or {}).get("name") == self.agent_name
        ]
        return sorted(
            (self.client.get(f"issues/{issue['key']}") for issue in mine), key=lambda i: int(i["key"].partition("-")[2])
        )

    def comments(self, key):
        return [comment["body"] for comment in self.client.all(f"issues/{key}/comments")]

    def replied(self, thread, words):
        return wait_for(lambda: any(words in text for text in self.outside.replies(thread)), what=f"a reply {words!r}")

    def drained(self):
        wait_for(lambda: not any(map(self.show().get, ("waiting", "unsent"))), what="the connector's queues to empty")

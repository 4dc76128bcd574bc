"""Typed access to the main resources. Any other route is one call of `get`, `post`, `patch`, `delete` or `all`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, Unpack, cast

from airside_client import feed
from airside_client.transport import Transport, segment
from airside_protocol.problems import Problem

if TYPE_CHECKING:
    from airside_protocol.resources.agents import Agent, AgentCreate, AgentPatch
    from airside_protocol.resources.comments import Comment
    from airside_protocol.resources.events import Event
    from airside_protocol.resources.issues import Assignment, Issue, IssueCreate, IssuePatch  # noqa: F401
    from airside_protocol.resources.machines import Machine, MachineCreate, MachinePatch
    from airside_protocol.resources.repos import Repo, RepoCreate, RepoPatch
    from airside_protocol.resources.sessions import Activity, Session
    from airside_protocol.resources.tasks import Task, TaskApproval

R = TypeVar("R")
C = TypeVar("C")
P = TypeVar("P")


class Readable(Generic[R]):
    def __init__(self, transport: Transport, path: str) -> None:
        self._transport, self._path = transport, path

    def path(self, name: str) -> str:
        return f"{self._path}/{segment(name)}"

    def each(self, **filters: Any) -> Iterator[R]:
        return self._transport.each(self._path, **filters)

    def all(self, **filters: Any) -> list[R]:
        return list(self.each(**filters))

    def get(self, name: str) -> R:
        return cast(R, self._transport.get(self.path(name)))


class Collection(Readable[R], Generic[R, C, P]):
    def create(self, fields: C) -> R:
        return cast(R, self._transport.post(self._path, fields))

    def edit(self, name: str, fields: P) -> R:
        return cast(R, self._transport.patch(self.path(name), fields))

    def delete(self, name: str) -> None:
        self._transport.delete(self.path(name))


class Issues(Collection["Issue", "IssueCreate", "IssuePatch"]):
    def assign(self, key: str, **assignment: Unpack[Assignment]) -> Issue:
        return cast("Issue", self._transport.post(f"{self.path(key)}/assign", assignment))

    def comment(self, key: str, body: str, parent_id: str | None = None) -> Comment:
        return cast(
            "Comment", self._transport.post(f"{self.path(key)}/comments", {"body": body, "parent_id": parent_id})
        )

    def comments(self, key: str) -> list[Comment]:
        return self._transport.all(f"{self.path(key)}/comments")


class Tasks(Readable["Task"]):
    def stop(self, id: str) -> Task:
        return cast("Task", self._transport.post(f"{self.path(id)}/stop"))

    def retry(self, id: str) -> Task:
        return cast("Task", self._transport.post(f"{self.path(id)}/retry"))

    def approval(self, id: str) -> TaskApproval:
        """What the task would bring to a private machine that its owner has not approved."""
        return cast("TaskApproval", self._transport.get(f"{self.path(id)}/approval"))

    def approve(self, id: str, digest: str | None = None) -> Task:
        """Approve the task's present texts. With an approval's `digest`, only if they are still the same."""
        return cast("Task", self._transport.post(f"{self.path(id)}/approve", {"digest": digest} if digest else {}))

    def decline(self, id: str, digest: str | None = None) -> Task:
        """Leave others' comments and files out of the task, or stop it if it cannot start without an approval."""
        return cast("Task", self._transport.post(f"{self.path(id)}/decline", {"digest": digest} if digest else {}))

    def watch(self, id: str) -> Iterator[Task]:
        """The task now and after each change, until it has ended and its work is saved."""
        task = self.get(id)
        if task["saved"]:
            yield task
            return
        for event in feed.follow(self._transport, None, 3600, session=task["session_id"]):
            if event["type"] != "activity.created":
                yield (task := self.get(id))
                if task["saved"]:
                    return

    def wait(self, id: str) -> Task:
        *_, task = self.watch(id)
        return task


class Sessions(Readable["Session"]):
    def activities(self, id: str, *, after: int = 0, task: str | None = None) -> Iterator[Activity]:
        return self._transport.each(f"{self.path(id)}/activities", after=after, task=task)

    def say(self, id: str, body: str) -> Session:
        """Steer the agent, or answer its open question."""
        return cast("Session", self._transport.post(f"{self.path(id)}/prompts", {"body": body}))


class Client(Transport):
    def __init__(self, url: str, token: str, workspace: str = "main", *, timeout: float = 120) -> None:
        super().__init__(url, token, workspace, timeout=timeout)
        self.issues = Issues(self, "issues")
        self.tasks = Tasks(self, "tasks")
        self.sessions = Sessions(self, "sessions")
        self.agents: Collection[Agent, AgentCreate, AgentPatch] = Collection(self, "agents")
        self.repos: Collection[Repo, RepoCreate, RepoPatch] = Collection(self, "repos")
        self.machines: Collection[Machine, MachineCreate, MachinePatch] = Collection(self, "machines")

    @classmethod
    def from_environment(cls, **defaults: str) -> Self:
        """From `AIRSIDE_URL`, `AIRSIDE_TOKEN` and `AIRSIDE_WORKSPACE`. A default token is only for the default URL."""
        if (named := os.environ.get("AIRSIDE_URL")) and named.rstrip("/") != defaults.get("url", named).rstrip("/"):
            defaults.pop("token", None)
        url, token, workspace = (
            os.environ.get(f"AIRSIDE_{name.upper()}") or defaults.get(name) for name in ("url", "token", "workspace")
        )
        if not url or not token:
            detail = (
                "You are not signed in; run `airside up` or `airside login URL`, or set AIRSIDE_URL and AIRSIDE_TOKEN."
            )
            raise Problem("not_signed_in", detail, 401)
        return cls(url, token, workspace or "main")

    def events(self, after: str | None = None, *, patience: float = 3600, **filters: str) -> Iterator[Event]:
        """The live feed, from a cursor or from now. It starts with a `ready` signal, and `ping` signals follow."""
        return feed.follow(self, after, patience, **filters)

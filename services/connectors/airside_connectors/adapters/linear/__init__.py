"""Airside as the backend of a Linear agent. A thread is one agent session."""

import asyncio
import hmac
import re
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import orjson

from airside_connectors.adapters.linear import activities, operations
from airside_connectors.adapters.linear.api import Api, LinearSettings
from airside_connectors.interface import Adapter, Link, Unverified, Webhook
from airside_protocol.connectors import Reply, Sender, Trigger

_FRESH_SECONDS = 60
_OVERLAP_SECONDS = 60
_CONFIDENT = 0.5
_SUGGESTION_SECONDS = 4
_REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]+@)?([^/:@]+)(?::\d+(?=/))?[:/](?!/)(.+?)(?:\.git)?/?")


def _when(node: dict[str, Any]) -> float:
    return datetime.fromisoformat(node["createdAt"]).timestamp()


def _trigger(
    session: dict[str, Any], prompt: dict[str, Any] | None, app_user: str, context: str | None = None
) -> Trigger:
    """A session's start, or a prompt in it. Webhooks and queries name these fields alike."""
    issue, comment = session.get("issue") or {}, session.get("comment") or {}
    user = (prompt["user"] if prompt else session.get("creator")) or {"id": "automation", "app": True}
    if prompt:
        text = prompt["content"].get("body") or ""
    else:  # a delegation's comment is Linear's own, and has no author
        text = comment["body"] if comment.get("userId") or comment.get("user") else ""
    return Trigger(
        id=(prompt or session)["id"],
        thread=session["id"],
        sender=Sender(user["id"], user.get("name", ""), bool(user.get("app")) or user["id"] == app_user),
        kind="stop" if prompt and prompt.get("signal") == "stop" else "message",
        text=text,
        addressed=True,
        title=f"{issue['identifier']} {issue['title']}" if issue else "",
        context=context or issue.get("description") or "",
        url=issue.get("url"),
        at=_when(prompt or session),
        address={"issue": issue.get("id")},
    )


class Linear(Adapter[LinearSettings]):
    title = "Linear"
    settings_type = LinearSettings
    progress_seconds = 3

    def __init__(self, settings: LinearSettings, link: Link) -> None:
        super().__init__(settings, link)
        self._api = Api(settings, link)
        self._app_user: str | None = None

    def authorize_url(self, redirect_uri: str, state: str) -> str:
        query = {
            "client_id": self.settings.client_id, "redirect_uri": redirect_uri, "response_type": "code",
            "scope": "read,write,app:assignable,app:mentionable", "actor": "app", "prompt": "consent", "state": state,
        }  # fmt: skip
        return f"https://linear.app/oauth/authorize?{urlencode(query)}"

    async def authorized(self, code: str, redirect_uri: str) -> None:
        await self._api.authorize(code, redirect_uri)
        await self._identify()

    async def _identify(self) -> str:
        self._app_user = str((await self._api.run(operations.VIEWER))["viewer"]["id"])
        await self.link.take([], {"app_user": self._app_user})
        return self._app_user

    async def test(self) -> str:
        viewer = (await self._api.run(operations.VIEWER))["viewer"]
        return f"Signed in to {viewer['organization']['name']} as {viewer['name']}."

    async def receive(self, webhook: Webhook) -> None:
        if not (secret := self.settings.webhook_secret):
            raise Unverified("This connector has no webhook secret.")
        expected = hmac.new(secret.get_secret_value().encode(), webhook.body, "sha256").hexdigest()
        if not hmac.compare_digest(expected.encode(), webhook.headers.get("linear-signature", "").encode()):
            raise Unverified("The webhook's signature is wrong.")
        event = orjson.loads(webhook.body)
        if abs(time.time() - event.get("webhookTimestamp", 0) / 1000) > _FRESH_SECONDS:
            raise Unverified("The webhook's timestamp is more than a minute from this server's clock.")
        if event["type"] != "AgentSessionEvent" or event["action"] not in ("created", "prompted"):
            return
        self._app_user = self._app_user or (await self.link.cursor()).get("app_user")
        # One secret signs for every Linear workspace that has installed the app.
        if event["appUserId"] == self._app_user:
            prompt = event["agentActivity"] if event["action"] == "prompted" else None
            trigger = _trigger(event["agentSession"], prompt, event["appUserId"], event.get("promptContext"))
            await self.link.take([trigger])

    async def poll(self) -> None:
        cursor, created = await self.link.cursor(), self.link.created_at.timestamp()
        me = cursor.get("app_user") or await self._identify()
        started = time.time()
        since = max(cursor.get("polled", created) - _OVERLAP_SECONDS, created)
        # Prompts are read first, so that none is taken before the start of its session.
        prompts = await self._newer(operations.PROMPTS, since, since=datetime.fromtimestamp(since, UTC).isoformat())
        found = [(session, None) for session in await self._newer(operations.SESSIONS, since)][::-1]
        events = [*found, *((prompt["agentSession"], prompt) for prompt in sorted(prompts, key=_when))]
        mine = [_trigger(session, prompt, me) for session, prompt in events if session["appUser"]["id"] == me]
        await self.link.take(mine, {"polled": started})

    async def _newer(self, operation: str, oldest: float, /, **variables: Any) -> list[dict[str, Any]]:
        """Pages come newest first, and sessions cannot be filtered."""
        nodes: list[dict[str, Any]] = []
        while True:
            page = (await self._api.run(operation, **variables))["page"]
            nodes += (recent := [node for node in page["nodes"] if _when(node) >= oldest])
            if len(recent) < len(page["nodes"]) or not page["pageInfo"]["hasNextPage"]:
                return nodes
            variables["after"] = page["pageInfo"]["endCursor"]

    async def may_ask(self, trigger: Trigger) -> bool:
        if not self.settings.members_may_ask:
            return False
        user = (await self._api.run(operations.USER, id=trigger.sender.id))["user"]
        return user["active"] and not user["guest"] and not user["app"]

    async def suggest_repo(self, trigger: Trigger) -> str | None:
        remotes = {name: _REMOTE.fullmatch(url or "") for name, url in (await self.link.repos()).items()}
        names = {(remote[1], remote[2]): name for name, remote in remotes.items() if remote}
        if len(remotes) < 2 or not names or not trigger.address["issue"]:
            return None
        candidates = [operations.candidate(*remote) for remote in names]
        variables = {"issue": trigger.address["issue"], "session": trigger.thread, "candidates": candidates}
        try:  # Linear expects the first thought within 10 seconds, and that follows the issue
            async with asyncio.timeout(_SUGGESTION_SECONDS):
                found = await self._api.run(operations.SUGGEST_REPOSITORIES, **variables)
        except TimeoutError:
            return None
        for each in sorted(found["issueRepositorySuggestions"]["suggestions"], key=lambda each: -each["confidence"]):
            for (hostname, full_name), name in names.items():
                is_same = full_name == each["repositoryFullName"] and each["hostname"] in (None, hostname)
                if is_same and each["confidence"] >= _CONFIDENT:
                    return name
        return None

    async def send(self, reply: Reply) -> None:
        run, session, data = self._api.run, reply.thread, reply.data
        is_agents_progress = reply.kind in ("thought", "action") and "tool" in data
        if reply.kind == "plan":
            await run(operations.SET_PLAN, session=session, plan=activities.plan(data["steps"]))
        # A link gets no activity, which would reopen a finished session.
        elif reply.kind != "link" and not (is_agents_progress and self._api.is_scarce):
            arrived = reply.repeat and (await run(operations.FIND_ACTIVITY, id=reply.id))["agentActivities"]["nodes"]
            if not arrived:
                await run(operations.CREATE_ACTIVITY, id=reply.id, session=session, **activities.activity(reply))
        if reply.kind in ("accepted", "link"):
            await run(operations.ADD_LINK, session=session, label=data["label"], url=data["url"])


adapter = Linear

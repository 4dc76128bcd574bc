"""GitLab, hosted or self-managed."""

import contextlib
import hmac
import re
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from pydantic import SecretStr

from airside_connectors.forge import Address, Forge, ForgeSettings, Json, Pull, signed
from airside_connectors.interface import Answer, Refused, Unverified, Webhook, setting
from airside_protocol.connectors import Sender, Trigger
from airside_protocol.landings import Credential

_DEVELOPER = 30
_BOT = re.compile(r"(project|group)_\d+_bot|service_account_")
_KINDS = {"#": "issues", "!": "merge_requests"}


class GitLabSettings(ForgeSettings):
    token: SecretStr = setting("Access token", "访问令牌")
    url: Address = setting("Server address", "服务器地址", "https://gitlab.com")


def _sender(user: Json | None) -> Sender:
    name = user["username"] if user else "ghost"
    return Sender(name.lower(), name, not user or bool(user.get("bot") or _BOT.match(name)))


def _pull(found: Json) -> Pull:
    state: Any = found["state"] if found["state"] in ("merged", "closed") else "open"
    return Pull(found["iid"], found["web_url"], state, found["sha"], found["closed_at"])


class GitLab(Forge[GitLabSettings]):
    title = "GitLab"
    settings_type = GitLabSettings
    pull_sign = "!"
    overlap = timedelta(seconds=90)  # a note moves its issue's `updated_at` at most once a minute

    async def call(self, method: str, path: str, **options: Any) -> Answer:
        project = f"{self.settings.url.rstrip('/')}/api/v4/projects/{quote(self.settings.repository, safe='')}"
        headers = {"PRIVATE-TOKEN": self.settings.token.get_secret_value()}
        return await self.link.request(method, project + path, headers=headers, **options)

    def comments_path(self, thread: str) -> str:
        return f"/{_KINDS[thread[0]]}/{thread[1:]}/notes"

    def harmless(self, text: str) -> str:
        """A line such as `/merge` would be a quick action, done with the connector's token."""
        return re.sub(r"(?m)^(\r*)(?=/\r*[A-Za-z])", "\\1\u200b", text.strip())

    async def test(self) -> str:
        project = (await self.api("GET", "")).json()
        if (
            max(((each or {}).get("access_level", 0) for each in project["permissions"].values()), default=0)
            < _DEVELOPER
        ):
            raise Refused(f"The token can read {project['path_with_namespace']}, but cannot push to it.")
        return f"Signed in to {project['path_with_namespace']}."

    async def receive(self, webhook: Webhook) -> None:
        """Its body is not signed, so a webhook only asks for a poll."""
        secret, given = self.settings.webhook_secret, webhook.headers.get("x-gitlab-token", "")
        if not secret or not hmac.compare_digest(secret.get_secret_value().encode(), given.encode()):
            raise Unverified("The token does not match the webhook secret.")
        await self.link.poll_soon()

    async def poll_since(self, since: str) -> Answer:
        first = None
        for sign, kind in _KINDS.items():
            async for answer in self.pages(
                f"/{kind}", updated_after=since, order_by="created_at", sort="asc", scope="all"
            ):
                first, found = first or answer, []
                for item in answer.json():
                    with contextlib.suppress(Refused):  # it has just been deleted
                        found += await self._from_item(f"{sign}{item['iid']}", item)
                await self.link.take(found)
        assert first
        return first

    async def _from_item(self, thread: str, item: Json) -> list[Trigger]:
        about, found = {"title": item["title"], "url": item["web_url"]}, []
        if self.mentions_us(item["description"]):
            said = (_sender(item["author"]), item["description"], item["created_at"])
            found = self.trigger(f"issue:{thread}", thread, *said, **about)
        about["context"], label = item["description"] or "", self.settings.label.lower()
        if item["state"] == "opened" and label in map(str.lower, item["labels"]):
            events = await self.every(self.comments_path(thread).replace("notes", "resource_label_events"))
            added = [e for e in events if e["action"] == "add" and e["label"] and e["label"]["name"].lower() == label]
            if added and not (found and found[0].sender == _sender(added[-1]["user"])):
                said = (_sender(added[-1]["user"]), "", added[-1]["created_at"])
                found += self.trigger(f"label:{added[-1]['id']}", thread, *said, addressed=True, **about)
        for note in await self.every(self.comments_path(thread), sort="asc") if item["user_notes_count"] else []:
            if note["system"] or note.get("internal") or note.get("confidential"):
                continue
            place = note.get("position") or {}
            line = f"{place['new_path']}:{place.get('new_line') or place.get('old_line') or 1}\n\n" if place else ""
            said = (_sender(note["author"]), line + note["body"], note["created_at"])
            about["url"] = f"{item['web_url']}#note_{note['id']}"
            found += self.trigger(f"comment:{note['id']}", thread, *said, "review" if place else "message", **about)
        return found

    async def may_ask(self, trigger: Trigger) -> bool:
        members = await self.every("/members/all", query=trigger.sender.id)
        return any(m["username"].lower() == trigger.sender.id and m["access_level"] >= _DEVELOPER for m in members)

    async def remote(self) -> tuple[str, Credential]:
        url = (await self.api("GET", "")).json()["http_url_to_repo"]
        return self.credential(url, "oauth2", self.settings.token.get_secret_value())

    async def pull(self, number: int) -> Pull:
        return _pull((await self.api("GET", f"/merge_requests/{number}")).json())

    async def find_pull(self, branch: str) -> Pull | None:
        found = await self.every("/merge_requests", state="opened", source_branch=branch)
        return next((_pull(each) for each in found if each["source_project_id"] == each["target_project_id"]), None)

    async def open_pull(self, branch: str, target: str | None, title: str, body: str) -> Pull:
        target = target or (await self.api("GET", "")).json()["default_branch"]
        fields = {"source_branch": branch, "target_branch": target, "title": title}
        fields["description"] = signed(self.harmless(body), "pull")
        return _pull((await self.api("POST", "/merge_requests", json=fields)).json())

    async def failed_checks(self, pull: Pull) -> list[str]:
        pipeline = (await self.api("GET", f"/merge_requests/{pull.number}")).json().get("head_pipeline")
        if not pipeline or pipeline["status"] != "failed":
            return []
        # Just after a push, it is still the last commit's. One on merged results has a commit of its own.
        if pipeline["sha"] != pull.commit and not pipeline["ref"].endswith(("/merge", "/train")):
            return []
        jobs = await self.every(f"/pipelines/{pipeline['id']}/jobs", scope="failed")
        return [f"{job['name']}: failed {job['web_url']}" for job in jobs] or [f"Failed: {pipeline['web_url']}"]


adapter = GitLab

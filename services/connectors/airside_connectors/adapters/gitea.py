"""Gitea and Forgejo."""

import itertools
from collections.abc import AsyncIterator
from typing import Any

from pydantic import SecretStr

from airside_connectors.adapters._hub import Hub
from airside_connectors.forge import Address, ForgeSettings, Json, Pull
from airside_connectors.interface import Answer, Refused, setting
from airside_protocol.landings import Credential


class GiteaSettings(ForgeSettings):
    url: Address = setting("Server address", "服务器地址")
    token: SecretStr = setting("Access token", "访问令牌")


class Gitea(Hub[GiteaSettings]):
    title = "Gitea"
    settings_type = GiteaSettings
    page_size = {"limit": 50}  # noqa: RUF012

    async def call(self, method: str, path: str, **options: Any) -> Answer:
        url = f"{self.settings.url.rstrip('/')}/api/v1/repos/{self.settings.repository}{path}"
        headers = {"Authorization": f"token {self.settings.token.get_secret_value()}"}
        return await self.link.request(method, url, headers=headers, **options)

    async def pages(self, path: str, **query: Any) -> AsyncIterator[Answer]:
        """Most of Gitea's lists give their total, and no link to the next page."""
        seen = 0
        for page in itertools.count(1):
            yield (answer := await self.api("GET", path, params=self.page_size | query | {"page": page}))
            seen += (count := len(answer.json() or []))
            if not count or seen >= int(answer.headers.get("x-total-count", 0)):
                return

    async def test(self) -> str:
        repo = (await self.api("GET", "")).json()
        if not repo["permissions"]["push"]:
            raise Refused(f"The token can read {repo['full_name']}, but cannot push to it.")
        if not repo["permissions"]["admin"]:
            return f"Signed in to {repo['full_name']}, but not as its admin: only listed and linked senders may ask."
        return f"Signed in to {repo['full_name']}."

    async def remote(self) -> tuple[str, Credential]:
        url = (await self.api("GET", "")).json()["clone_url"]
        return self.credential(url, "oauth2", self.settings.token.get_secret_value())

    async def labelling(self, number: int) -> Json | None:
        """A page of the timeline tells of no other, so it is read whole."""
        for event in reversed((await self.api("GET", f"/issues/{number}/timeline")).json() or []):
            is_addition = event["type"] == "label" and event["body"] == "1" and event["label"]
            if is_addition and event["label"]["name"].lower() == self.settings.label.lower():
                return dict(event)
        return None

    async def line_comments(self, pull: Pull, submitted: list[Json]) -> list[Json]:
        return [
            comment | {"line": comment["position"] or comment["original_position"]}
            for review in submitted
            if review["comments_count"]
            for comment in await self.every(f"/pulls/{pull.number}/reviews/{review['id']}/comments")
        ]


adapter = Gitea

"""GitHub and GitHub Enterprise Server, as an App or with a token."""

import asyncio
import contextlib
import time
from typing import Any, Self

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from joserfc import jwt
from joserfc.jwk import RSAKey
from pydantic import SecretStr, model_validator

from airside_connectors.adapters._hub import Hub, has_failed
from airside_connectors.forge import Address, ForgeSettings, Json, Pull
from airside_connectors.interface import Answer, Link, Refused, Unavailable, setting
from airside_protocol.landings import Credential

_HOSTED = "https://api.github.com"
_TOKEN_SECONDS = 3000  # of the hour that it lasts
_CACHED_ANSWERS = 500


class GitHubSettings(ForgeSettings):
    token: SecretStr | None = setting("Access token", "访问令牌", None)
    app_id: str | None = setting("App ID, in place of a token", "App ID（代替令牌）", None)
    private_key: SecretStr | None = setting("App's private key", "App 私钥", None, multiline=True)
    api_url: Address = setting("API address", "API 地址", _HOSTED)

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if bool(self.token) == bool(self.app_id) or bool(self.app_id) != bool(self.private_key):
            raise ValueError("give either token, or app_id and private_key")
        if self.private_key:
            try:
                load_pem_private_key(self.private_key.get_secret_value().encode(), None)
            except (ValueError, TypeError):
                raise ValueError("private_key must be the App's PEM file, whole") from None
        return self


class GitHub(Hub[GitHubSettings]):
    title = "GitHub"
    settings_type = GitHubSettings

    def __init__(self, settings: GitHubSettings, link: Link) -> None:
        super().__init__(settings, link)
        self._installation = ("", 0.0)
        self._signing_in, self._writing = asyncio.Lock(), asyncio.Lock()
        self._answers: dict[str, Answer] = {}

    async def _request(self, method: str, path: str, token: str, etag: str = "", **options: Any) -> Answer:
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
        headers |= {"If-None-Match": etag} if etag else {}
        answer = await self.link.request(method, self.settings.api_url.rstrip("/") + path, headers=headers, **options)
        if answer.status == 403 and (b"rate limit" in answer.body or "retry-after" in answer.headers):
            seconds = float(answer.headers.get("retry-after", 60))
            if "retry-after" not in answer.headers and answer.headers.get("x-ratelimit-remaining") == "0":
                seconds = float(answer.headers["x-ratelimit-reset"]) - time.time()
            raise Unavailable("GitHub's rate limit has been reached.", min(max(seconds, 1), 3600))
        return answer

    async def _token(self) -> str:
        settings = self.settings
        if not settings.private_key:
            return settings.token.get_secret_value() if settings.token else ""
        async with self._signing_in:
            if self._installation[1] < (now := int(time.time())):
                claims = {"iss": settings.app_id, "iat": now - 60, "exp": now + 500}
                app = jwt.encode({"alg": "RS256"}, claims, RSAKey.import_key(settings.private_key.get_secret_value()))
                try:
                    found = self.checked(await self._request("GET", f"/repos/{settings.repository}/installation", app))
                    path = f"/app/installations/{found.json()['id']}/access_tokens"
                    only = {"repositories": [settings.repository.partition("/")[2]]}
                    made = self.checked(await self._request("POST", path, app, json=only))
                except Refused as refusal:
                    raise Unavailable(f"Install the App on the repository. {refusal}") from None
                self._installation = (made.json()["token"], now + _TOKEN_SECONDS)
            return self._installation[0]

    async def call(self, method: str, path: str, **options: Any) -> Answer:
        if method != "GET" and self.settings.api_url == _HOSTED:
            async with self._writing:  # GitHub asks for a second between writes
                await asyncio.sleep(1)
        # Each open pull request is read at every poll, and an answer that has not changed costs no quota.
        key = f"{path} {options}" if method == "GET" and path.startswith(("/pulls/", "/commits/")) else ""
        known = self._answers.get(key)
        path, etag = f"/repos/{self.settings.repository}{path}", known.headers["etag"] if known else ""
        answer = await self._request(method, path, await self._token(), etag, **options)
        if answer.status == 401 and self.settings.app_id:
            self._installation = ("", 0)
            answer = await self._request(method, path, await self._token(), etag, **options)
        if key and answer.status == 200 and "etag" in answer.headers:
            if len(self._answers) >= _CACHED_ANSWERS:
                self._answers.clear()
            self._answers[key] = answer
        return known if known and answer.status == 304 else answer

    async def test(self) -> str:
        repo = (await self.api("GET", "")).json()
        if self.settings.token and not repo.get("permissions", {}).get("push"):
            raise Refused(f"The token can read {repo['full_name']}, but cannot push to it.")
        return f"Signed in to {repo['full_name']} {'as an App' if self.settings.app_id else 'with a token'}."

    async def remote(self) -> tuple[str, Credential]:
        url = (await self.api("GET", "")).json()["clone_url"]
        return self.credential(url, "x-access-token", await self._token())

    async def labelling(self, number: int) -> Json | None:
        for event in reversed(await self.every(f"/issues/{number}/events")):
            if event["event"] == "labeled" and event["label"]["name"].lower() == self.settings.label.lower():
                return event | {"user": event["actor"]}
        return None

    async def line_comments(self, pull: Pull, submitted: list[Json]) -> list[Json]:
        ids = {review["id"] for review in submitted}
        comments = await self.every(f"/pulls/{pull.number}/comments") if ids else []
        return [
            comment | {"line": comment.get("line") or comment.get("original_line")}
            for comment in comments
            if comment["pull_request_review_id"] in ids
        ]

    async def failed_checks(self, pull: Pull) -> list[str]:
        failures = []
        with contextlib.suppress(Refused):  # a token may read one kind of check and not the other
            failures = await super().failed_checks(pull)
        with contextlib.suppress(Refused):
            async for answer in self.pages(f"/commits/{pull.commit}/check-runs"):
                for run in filter(has_failed, answer.json()["check_runs"]):
                    failures.append(f"{run['name']}: {(run['output']['summary'] or 'failed')[:4000]} {run['html_url']}")
        return failures


adapter = GitHub

"""The part of GitHub's API that Gitea and Forgejo have too."""

import contextlib
import hmac
import time
from typing import Any

import orjson

from airside_connectors.forge import F, Forge, Json, Pull, signed
from airside_connectors.interface import Answer, Link, Refused, Unverified, Webhook
from airside_protocol.connectors import Sender, Trigger

_REMEMBER_SECONDS = 60


def sender_of(user: Json | None) -> Sender:
    """A deleted user is null, and Gitea's own users have ids below zero."""
    if not user:
        return Sender("ghost", bot=True)
    login = user["login"].lower()
    return Sender(login, user["login"], user.get("type") == "Bot" or login.endswith("[bot]") or user["id"] < 0)


def _pull(found: Json) -> Pull:
    state: Any = "merged" if found["merged_at"] else found["state"]
    return Pull(found["number"], found["html_url"], state, found["head"]["sha"], found["closed_at"])


class Hub(Forge[F]):
    def __init__(self, settings: F, link: Link) -> None:
        super().__init__(settings, link)
        self._writers: dict[str, float] = {}

    async def labelling(self, number: int) -> Json | None:
        """The `id`, `user` and `created_at` of the latest addition of the label."""
        raise NotImplementedError

    async def line_comments(self, pull: Pull, submitted: list[Json]) -> list[Json]:
        """Each with the `line` that it is about."""
        raise NotImplementedError

    def comments_path(self, thread: str) -> str:
        return f"/issues/{thread[1:]}/comments"

    async def receive(self, webhook: Webhook) -> None:
        """An event that lacks what polling would make of it only asks for a poll."""
        if not (secret := self.settings.webhook_secret):
            raise Unverified("This connector has no webhook secret, so it only polls.")
        expected = "sha256=" + hmac.new(secret.get_secret_value().encode(), webhook.body, "sha256").hexdigest()
        if not hmac.compare_digest(expected.encode(), webhook.headers.get("x-hub-signature-256", "").encode()):
            raise Unverified("The signature does not match the webhook secret.")
        event, payload = webhook.headers.get("x-github-event", ""), orjson.loads(webhook.body)
        if (payload.get("repository") or {}).get("full_name", "").lower() != self.settings.repository.lower():
            return
        match event, payload.get("action"):
            case "issue_comment", "created":
                await self.link.take(self._comment(payload["comment"], payload["issue"]))
            case "issues", "opened" if not self._is_labelled(payload["issue"]):
                await self.link.take(self._from_description(payload["issue"]))
            case "issues", "opened" | "labeled" | "label_updated":
                if self._is_labelled(payload["issue"]):
                    await self.link.poll_soon()
            case _ if event.startswith(("pull_request", "check_", "workflow_run", "status")):
                pulls, about = await self.link.open_pulls(), payload.get("pull_request")
                if (about["number"] in pulls) if about else pulls and has_failed(payload.get(event) or payload):
                    await self.link.poll_soon()

    def _is_labelled(self, issue: Json) -> bool:
        return any(label["name"].lower() == self.settings.label.lower() for label in issue.get("labels") or [])

    def _from_description(self, issue: Json) -> list[Trigger]:
        if not self.mentions_us(issue.get("body")):
            return []
        thread, about = f"#{issue['number']}", {"title": issue["title"], "url": issue["html_url"]}
        return self.trigger(
            f"issue:{thread}", thread, sender_of(issue["user"]), issue["body"], issue["created_at"], **about
        )

    def _comment(self, comment: Json, issue: Json) -> list[Trigger]:
        about = {"title": issue.get("title", ""), "context": issue.get("body") or "", "url": comment["html_url"]}
        said = (sender_of(comment["user"]), comment["body"], comment["created_at"])
        return self.trigger(f"comment:{comment['id']}", f"#{issue['number']}", *said, **about)

    async def _from_issue(self, issue: Json) -> list[Trigger]:
        found, added = self._from_description(issue), None
        if issue["state"] == "open" and self._is_labelled(issue):
            with contextlib.suppress(Refused):
                added = await self.labelling(issue["number"])
        if added and not (found and found[0].sender == sender_of(added["user"])):
            found += self.trigger(
                f"label:{added['id']}", f"#{issue['number']}", sender_of(added["user"]), "", added["created_at"],
                addressed=True, title=issue["title"], context=issue.get("body") or "", url=issue["html_url"],
            )  # fmt: skip
        return found

    async def poll_since(self, since: str) -> Answer:
        # By age, since an update during the pass would move an item, and hide its neighbour between two pages.
        query: dict[str, Any] = {"since": since, "sort": "created", "direction": "asc"}
        first = None
        issues: dict[int, Json] = {}
        async for answer in self.pages("/issues", state="all", **query):
            first = first or answer
            issues |= {
                issue["number"]: {n: issue.get(n) for n in ("number", "title", "body")} for issue in answer.json()
            }
            await self.link.take([each for issue in answer.json() for each in await self._from_issue(issue)])
        async for answer in self.pages("/issues/comments", **query):
            found = []
            for comment in answer.json():
                number = int(comment["html_url"].rpartition("#")[0].rpartition("/")[2])
                if number not in issues and self.mentions_us(comment["body"]):
                    with contextlib.suppress(Refused):
                        issues[number] = (await self.api("GET", f"/issues/{number}")).json()
                found += self._comment(comment, issues.get(number, {"number": number}))
            await self.link.take(found)
        assert first
        return first

    async def may_ask(self, trigger: Trigger) -> bool:
        login = trigger.sender.id
        if self._writers.get(login, 0) < time.monotonic():
            answer = await self.call("GET", f"/collaborators/{login}/permission")
            if answer.status == 404 or self.checked(answer).json()["permission"] not in ("write", "admin", "owner"):
                return False
            self._writers[login] = time.monotonic() + _REMEMBER_SECONDS
        return True

    async def pull(self, number: int) -> Pull:
        return _pull((await self.api("GET", f"/pulls/{number}")).json())

    async def find_pull(self, branch: str) -> Pull | None:
        head = f"{self.settings.repository.partition('/')[0]}:{branch}"
        for found in await self.every("/pulls", state="open", head=head):  # Gitea ignores `head`
            if (
                found["head"]["ref"] == branch
                and (found["head"]["repo"] or {}).get("id") == found["base"]["repo"]["id"]
            ):
                return _pull(found)
        return None

    async def open_pull(self, branch: str, target: str | None, title: str, body: str) -> Pull:
        base = target or (await self.api("GET", "")).json()["default_branch"]
        fields = {"head": branch, "base": base, "title": title, "body": signed(body, "pull")}
        return _pull((await self.api("POST", "/pulls", json=fields)).json())

    async def reviews(self, pull: Pull) -> list[Trigger]:
        submitted = [each for each in await self.every(f"/pulls/{pull.number}/reviews") if each["state"] != "PENDING"]
        said = [
            (f"review:{review['id']}", review, review["body"], review["submitted_at"])
            for review in submitted
            if review["body"] and review["state"] != "APPROVED"
        ]
        for comment in await self.line_comments(pull, submitted):
            text = f"{comment['path']}:{comment['line'] or 1}\n\n{comment['body']}"
            said.append((f"line:{comment['id']}", comment, text, comment["created_at"]))
        return [
            trigger
            for id, item, text, at in said
            for trigger in self.trigger(
                id, f"#{pull.number}", sender_of(item["user"]), text, at, "review", url=item["html_url"]
            )
        ]

    async def failed_checks(self, pull: Pull) -> list[str]:
        combined = (await self.api("GET", f"/commits/{pull.commit}/status", params=self.page_size)).json()
        return [
            f"{status['context']}: {status['description'] or 'failed'} {status['target_url'] or ''}"
            for status in combined["statuses"] or []
            if has_failed(status)
        ]


def has_failed(check: Json) -> bool:
    return any(check.get(name) in ("failure", "error", "timed_out") for name in ("conclusion", "state", "status"))

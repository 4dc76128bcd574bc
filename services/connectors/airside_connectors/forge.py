"""What GitHub, GitLab and Gitea share: issues and comments in, and pull requests out."""

import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, SecretStr

from airside_connectors.interface import Adapter, Answer, Refused, Settings, Unavailable, setting
from airside_protocol.connectors import Reply, Sender, Trigger, TriggerKind
from airside_protocol.landings import Credential
from airside_store.comments.mentions import mentioned

Json = dict[str, Any]
Address = Annotated[str, Field(pattern=r"^https?://[^\s?#@]+$")]

_BODY_CHARACTERS = 60_000
_OWN = re.compile(r"\n<!-- airside [\w-]+ -->\s*\Z")


class ForgeSettings(Settings):
    repository: str = setting("Repository (owner/name)", "仓库（owner/name）", pattern=r"^\w[\w.-]*(/\.?\w[\w.-]*)+$")
    webhook_secret: SecretStr | None = setting("Webhook secret", "Webhook 密钥", None)
    mention: str = setting("Name to mention", "用于提及的名称", "airside", pattern=r"^[\w.-]+$")
    label: str = setting("Label that starts work", "触发工作的标签", "airside")


@dataclass(frozen=True, slots=True)
class Pull:
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    commit: str
    closed_at: str | None


def signed(text: str, mark: str) -> str:
    """A token's account looks like a person, and may be one, so only this mark tells Airside's words apart."""
    cut = text if len(text) <= _BODY_CHARACTERS else text[:_BODY_CHARACTERS] + "\n\n(Cut short; Airside has the rest.)"
    return f"{cut}\n\n<!-- airside {mark} -->"


def _moment(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


F = TypeVar("F", bound=ForgeSettings)


class Forge(Adapter[F]):
    """A thread is `#N` for an issue, and `pull_sign` with N for a pull request."""

    pull_sign = "#"
    overlap = timedelta(seconds=5)
    page_size: Json = {"per_page": 100}  # noqa: RUF012

    async def call(self, method: str, path: str, **options: Any) -> Answer:
        """A signed-in request, to a path below the repository's."""
        raise NotImplementedError

    async def remote(self) -> tuple[str, Credential]:
        raise NotImplementedError

    async def pull(self, number: int) -> Pull:
        raise NotImplementedError

    async def find_pull(self, branch: str) -> Pull | None:
        """The open one from that branch."""
        raise NotImplementedError

    async def open_pull(self, branch: str, target: str | None, title: str, body: str) -> Pull:
        raise NotImplementedError

    def comments_path(self, thread: str) -> str:
        raise NotImplementedError

    async def poll_since(self, since: str) -> Answer:
        """`take` what has happened on issues, and return the first answer, whose date is the forge's own time."""
        raise NotImplementedError

    async def reviews(self, pull: Pull) -> list[Trigger]:
        return []

    async def failed_checks(self, pull: Pull) -> list[str]:
        raise NotImplementedError

    async def api(self, method: str, path: str, **options: Any) -> Answer:
        return self.checked(await self.call(method, path, **options))

    def checked(self, answer: Answer) -> Answer:
        if answer.status == 401:
            raise Unavailable(f"{self.title} rejected the credentials; give the connector new ones.")
        if answer.status >= 300:
            said = ""
            with contextlib.suppress(Unavailable, AttributeError):
                said = " ".join(str(part) for name in ("message", "errors") if (part := answer.json().get(name)))
            raise Refused(f"{self.title} answered {answer.status} for {self.settings.repository}. {said[:300]}".strip())
        return answer

    async def pages(self, path: str, **query: Any) -> AsyncIterator[Answer]:
        """Only a link's query is followed, so the token never goes to another address."""
        answer = await self.api("GET", path, params=self.page_size | query)
        yield answer
        while answer.next_page:
            yield (answer := await self.api("GET", f"{path}?{answer.next_page.partition('?')[2]}"))

    async def every(self, path: str, **query: Any) -> list[Json]:
        return [item async for answer in self.pages(path, **query) for item in answer.json() or []]

    def mentions_us(self, text: str | None) -> bool:
        return bool(text and "@" in text and mentioned(text, [self.settings.mention]))

    def trigger(
        self,
        id: str,
        thread: str,
        sender: Sender,
        text: str | None,
        created: str,
        kind: TriggerKind = "message",
        **more: Any,
    ) -> list[Trigger]:
        """Nothing, if it is older than the connector."""
        at, text = datetime.fromisoformat(created).timestamp(), text or ""
        if at < int(self.link.created_at.timestamp()):
            return []
        sender = Sender(sender.id, sender.name, sender.bot or bool(_OWN.search(text[-200:])))
        more.setdefault("addressed", self.mentions_us(text))
        text = re.sub(rf"^\s*@{re.escape(self.settings.mention)}(?![\w-])[,:]?", "", text, flags=re.IGNORECASE)
        return [Trigger(id=id, thread=thread, sender=sender, kind=kind, text=text, at=at, **more)]

    async def poll(self) -> None:
        """The cursor moves only after a whole pass."""
        first = await self.poll_since(
            (await self.link.cursor()).get("since") or _moment(self.link.created_at - self.overlap)
        )
        await self.link.take([], {"since": _moment(parsedate_to_datetime(first.headers["date"]) - self.overlap)})
        for number in await self.link.open_pulls():
            with contextlib.suppress(Refused):  # it was deleted, or the token may not read checks
                await self._poll_pull(await self.pull(number))

    async def _poll_pull(self, pull: Pull) -> None:
        def about(kind: TriggerKind, which: str | None, text: str) -> list[Trigger]:
            thread, sender = f"{self.pull_sign}{pull.number}", Sender(self.title.lower(), self.title, bot=True)
            return [
                Trigger(id=f"{kind}:{thread}:{which}", thread=thread, sender=sender, kind=kind, text=text, url=pull.url)
            ]

        if pull.state != "open":
            await self.link.take(about(pull.state, pull.closed_at, f"Pull request {pull.number} was {pull.state}."))
            return
        await self.link.take(await self.reviews(pull))
        if failures := await self.failed_checks(pull):
            await self.link.take(about("checks_failed", pull.commit, "\n\n".join(failures)))

    async def send(self, reply: Reply) -> None:
        path = self.comments_path(reply.thread)
        # The thread may be public, and a failure's message may name paths and hosts.
        text = "The agent could not finish. The Airside issue says why." if reply.kind == "error" else reply.text
        if not (reply.repeat and any(reply.id in (comment["body"] or "") for comment in await self.every(path))):
            await self.api("POST", path, json={"body": signed(self.harmless(text), reply.id)})

    def harmless(self, text: str) -> str:
        return text

    def credential(self, url: str, username: str, token: str) -> tuple[str, Credential]:
        if not url.startswith(("https://", "http://")):
            raise Refused(f"{self.title} offers no HTTP address to push to.")
        return url, Credential(username=username, token=token)

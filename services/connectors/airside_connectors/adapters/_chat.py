"""What the chat services share: long replies, text that pings nobody, sign-in, and chats that have no threads."""

import asyncio
import contextlib
import dataclasses
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, ClassVar

import aiohttp
import structlog

from airside_connectors.interface import MALFORMED, Adapter, Link, S, Unavailable
from airside_protocol.connectors import Reply, Trigger

log = structlog.get_logger()

LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\((https?://[^\s()<>|]{1,500})\)")

_PING = re.compile(r"<(?=\s*at\b|@)|@(?=_?all\b|所有人)", re.IGNORECASE)
_NEW = re.compile(r"\s*/(?:new|新建)(?:\s+|$)", re.IGNORECASE)
_FENCE = "```"
_MOST_PARTS = 10
_REMEMBERED_REPLIES = 50
_HEAD_START_SECONDS = 10
_SILENCE_SECONDS = 120
"""How long a dead connection can go unnoticed."""


def defused(text: str) -> str:
    """A zero-width space keeps a mention from being one."""
    return _PING.sub("\\g<0>\u200b", text)


def plain_links(text: str) -> str:
    return LINK.sub(r"\1 ( \2 )", text)


def split_new(text: str) -> tuple[bool, str]:
    """Whether a message begins with `/new`, and the rest of it."""
    found = _NEW.match(text)
    return bool(found), text[found.end() if found else 0 :].strip()


def split(text: str, most: int, size: Callable[[str], int]) -> list[str]:
    """At a line's end or a space where there is one. A code block that is cut is closed and opened again."""
    parts: list[str] = []
    while text.strip() and len(parts) < _MOST_PARTS:
        cut = min(len(text), most)
        while (found := size(text[:cut])) > most:
            cut = cut * most // found
        if cut < len(text):
            cut = text.rfind("\n", cut // 2, cut) + 1 or text.rfind(" ", cut // 2, cut) + 1 or cut
        part, text = text[:cut].rstrip(), text[cut:]
        if text and part.count(_FENCE) % 2:
            part, text = f"{part}\n{_FENCE}", f"{_FENCE}\n{text}"
        parts += [part] if part else []
    return [*parts, "… The rest is on the issue in Airside."] if text.strip() else parts


class Chat(Adapter[S]):
    part_size: ClassVar[int]
    """In bytes of `encoding`, a little under the service's limit."""
    encoding: ClassVar[str] = "utf-8"

    def __init__(self, settings: S, link: Link) -> None:
        super().__init__(settings, link)
        self._noting = asyncio.Lock()
        self._token, self._renew_at = "", 0.0

    def render(self, markdown: str) -> str:
        return defused(markdown)

    async def post(self, reply: Reply, text: str, key: str) -> None:
        """One part of a reply. `key` is the same in every attempt."""
        raise NotImplementedError

    async def sign_in(self) -> tuple[str, float]:
        """A short-lived token, and its lifetime in seconds."""
        raise NotImplementedError

    async def token(self) -> str:
        if time.time() >= self._renew_at:
            self._token, seconds = await self.sign_in()
            self._renew_at = time.time() + 0.9 * seconds
        return self._token

    def forget_token(self) -> None:
        self._renew_at = 0

    async def send(self, reply: Reply) -> None:
        parts = split(reply.text, self.part_size, lambda part: len(self.render(part).encode(self.encoding)))
        posted = dict(await self._posted()).get(reply.id, 0) if reply.repeat else 0
        for number, part in enumerate(parts[posted:], posted + 1):
            await self.post(reply, self.render(part), f"{reply.id}-{number}")
            if number < len(parts):
                async with self._noting:
                    others = [each for each in await self._posted() if each[0] != reply.id][-_REMEMBERED_REPLIES:]
                    await self.link.take([], {"posted": [*others, (reply.id, number)]})

    async def _posted(self) -> list[tuple[str, int]]:
        """How many parts of each recent long reply have arrived."""
        return list((await self.link.cursor()).get("posted", ()))

    @contextlib.asynccontextmanager
    async def socket(
        self, url: str, heartbeat: float | None = 30, **query: str
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse[Any]]:
        async with asyncio.timeout(30):
            socket = await self.link.http.ws_connect(url, heartbeat=heartbeat, params=query)
        async with socket:
            yield socket

    async def take_unthreaded(self, trigger: Trigger) -> None:
        """Its `thread` names a conversation, which stays with one issue until a message begins with `/new`."""
        key, (is_new, text) = f"thread:{trigger.thread}", split_new(trigger.text)
        thread, since = (await self.link.cursor()).get(key, (trigger.thread, 0))
        moved = None
        if is_new:
            thread = f"{trigger.thread}:{trigger.id}"
            moved = {key: (thread, trigger.at)} if (trigger.at or 0) >= since else None
        await self.link.take([dataclasses.replace(trigger, thread=thread, text=text)] if text else [], moved)


class ChatWithHistory(Chat[S]):
    """After each new connection, it reads what was said while there was none."""

    _caught_up: asyncio.Event | None = None
    """Of the connection, if there is one."""
    _connected_at = 0.0

    async def missed(self, since: float) -> list[Trigger]:
        raise NotImplementedError

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        self._caught_up, self._connected_at = asyncio.Event(), time.monotonic()
        try:
            await self.link.connected()
            await self.link.poll_soon()
            yield
        finally:
            self._caught_up = None

    async def take_pushed(self, triggers: list[Trigger]) -> None:
        """A reply gives history a head start, or it could start the issue in place of the request that it follows."""
        if self._caught_up and any(trigger.id != trigger.thread for trigger in triggers):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._connected_at + _HEAD_START_SECONDS - time.monotonic()):
                    await self._caught_up.wait()
        await self.link.take(triggers)

    async def poll(self) -> None:
        if not (caught_up := self._caught_up):
            return
        started, triggers = time.time(), []
        if not caught_up.is_set():
            created = self.link.created_at.timestamp()
            since = max((await self.link.cursor()).get("heard", 0) - _SILENCE_SECONDS, created)
            triggers = [trigger for trigger in await self.missed(since) if (trigger.at or 0) >= since]
        await self.link.take(sorted(triggers, key=lambda trigger: trigger.at or 0), {"heard": started})
        caught_up.set()


@contextlib.contextmanager
def skipping_malformed() -> Iterator[None]:
    """An event that is never acknowledged comes again, and would hold up all that follow it."""
    try:
        yield
    except MALFORMED as error:
        log.warning("skipped a malformed event", error=type(error).__name__)


async def patiently(request: Callable[[], Awaitable[Any]]) -> Any:
    """Waits out a rate limit in place: a long read that began again would only meet it again."""
    while True:
        try:
            return await request()
        except Unavailable as error:
            if not error.seconds:
                raise
            await asyncio.sleep(error.seconds)


async def frames(socket: aiohttp.ClientWebSocketResponse[Any]) -> AsyncIterator[Any]:
    async for message in socket:
        if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
            break
        yield message.data
    raise Unavailable("The service closed the connection.")

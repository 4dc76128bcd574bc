"""What the chat stand-ins share: messages, posts, and a WebSocket that sends again what was not acknowledged."""

import contextlib
import itertools
import time
from dataclasses import dataclass, field

from aiohttp import web

from tests.connectors.stand_ins import Event, StandIn


@dataclass
class Message:
    id: int
    text: str
    sender: str
    addressed: bool
    direct: bool
    parent: "Message | None"
    at: float = field(default_factory=time.time)
    posts: list = field(default_factory=list)
    """What Airside has posted in the thread that this message began."""

    @property
    def root(self):
        return self.parent or self


class ChatStandIn(StandIn):
    """A thread is its first Message."""

    allow = ("ada",)
    keeps_while_offline = False
    """Whether a message is pushed later if there is no connection now."""

    def __init__(self):
        self.messages, self.unacknowledged, self.tokens = {}, {}, set()
        self.ids, self.socket, self.is_open = itertools.count(1), None, True
        super().__init__()

    def record(self, text, thread, sender, addressed=False, direct=False):
        message = Message(next(self.ids), text, sender, addressed, thread.direct if thread else direct, thread)
        self.messages = self.messages | {message.id: message}
        return message

    def say(self, text, thread=None, sender="ada", addressed=True, direct=False):
        message = self.record(text, thread, sender, addressed, direct)
        self.deliver(event := Event(message.root, message))
        return event

    def deliver(self, event):
        self.run(self.offer(event.payload))

    def replies(self, thread):
        return list(thread.posts)

    def new_token(self):
        self.tokens.add(token := f"token-{next(self.ids)}")
        return token

    def expire_tokens(self):
        self.tokens.clear()
        self.run(self.hang_up())

    @contextlib.contextmanager
    def offline(self):
        self.is_open = False
        self.run(self.hang_up())
        yield
        self.is_open = True

    async def hang_up(self):
        socket, self.socket = self.socket, None
        if socket is not None:
            await socket.close()

    async def offer(self, message):
        if self.socket is not None or self.keeps_while_offline:
            self.unacknowledged[key := f"push-{next(self.ids)}"] = message
            if self.socket is not None:
                with contextlib.suppress(ConnectionError):
                    await self.push(self.socket, key, message)

    async def serve_socket(self, request):
        if not self.is_open:
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        with contextlib.suppress(ConnectionError):
            if await self.greet(socket) and self.is_open:
                self.socket = socket
                for key, message in list(self.unacknowledged.items()):
                    await self.push(socket, key, message)
                async for frame in socket:
                    if frame.type != web.WSMsgType.ERROR:
                        await self.hear(socket, frame)
        if self.socket is socket:
            self.socket = None
        return socket

    async def greet(self, socket):
        return True

    async def push(self, socket, key, message):
        raise NotImplementedError

    async def hear(self, socket, frame):
        raise NotImplementedError


def page(items, cursor):
    """Three items, and the cursor of the rest."""
    start = int(cursor or 0)
    return items[start : start + 3], str(start + 3) if len(items) > start + 3 else ""

"""A WeCom smart robot. Its one connection carries the replies too."""

import asyncio
import contextlib
import re
import time
import uuid
from collections.abc import AsyncIterator
from typing import Any

import orjson
from pydantic import SecretStr

from airside_connectors.adapters._chat import Chat, frames, skipping_malformed
from airside_connectors.interface import Link, Refused, Settings, Unavailable, setting
from airside_protocol.connectors import Reply, Sender, Trigger

_PING_SECONDS = 30
_ANSWER_SECONDS = 15
_MENDABLE = (-1, 45009, 45033, 846607, 846609)
"""Busy, throttled, or not subscribed."""


class WeComSettings(Settings):
    bot_id: str = setting("Bot ID", "Bot ID")
    secret: SecretStr = setting("Secret", "Secret")
    socket_url: str = setting("WebSocket address", "WebSocket 地址", "wss://openws.work.weixin.qq.com")


def _frame(command: str, body: dict[str, Any] | None) -> dict[str, Any]:
    return {"cmd": command, "headers": {"req_id": f"{command}_{uuid.uuid4().hex}"}} | ({"body": body} if body else {})


def _words(message: dict[str, Any]) -> str:
    items = message["mixed"]["msg_item"] if message.get("msgtype") == "mixed" else [message]
    return "\n".join(item[item["msgtype"]]["content"] for item in items if item.get("msgtype") in ("text", "voice"))


class WeCom(Chat[WeComSettings]):
    title = "WeCom"
    settings_type = WeComSettings
    part_size = 4_000

    def __init__(self, settings: WeComSettings, link: Link) -> None:
        super().__init__(settings, link)
        self._socket: Any = None
        self._answers: dict[str, asyncio.Future[dict[str, Any]]] = {}

    @contextlib.asynccontextmanager
    async def _subscribed(self) -> AsyncIterator[Any]:
        credentials = {"bot_id": self.settings.bot_id, "secret": self.settings.secret.get_secret_value()}
        async with self.socket(self.settings.socket_url, heartbeat=None) as socket:
            await socket.send_json(_frame("aibot_subscribe", credentials))
            async with asyncio.timeout(_ANSWER_SECONDS):
                answer = orjson.loads(await anext(frames(socket)))
            if answer.get("errcode") != 0:
                raise Unavailable(f"WeCom refused the sign-in ({answer.get('errcode')}): {answer.get('errmsg')}")
            yield socket

    async def test(self) -> str:
        """A second connection would push out the first, so one that is alive is proof enough."""
        if time.time() - (await self.link.cursor()).get("alive", 0) > _PING_SECONDS + _ANSWER_SECONDS:
            async with self._subscribed():
                pass
        return f"Signed in as the robot {self.settings.bot_id}."

    async def listen(self) -> None:
        await self.link.take([], {"alive": 0})
        async with self._subscribed() as socket:
            self._socket, pinging = socket, asyncio.create_task(self._keep_alive(socket))
            try:
                await self.link.connected()
                async for data in frames(socket):
                    with skipping_malformed():
                        await self._handle(orjson.loads(data))
            finally:
                self._socket = None
                pinging.cancel()
                for request_id in list(self._answers):
                    self._answer(request_id, {"errcode": -1, "errmsg": "the connection closed"})

    async def _keep_alive(self, socket: Any) -> None:
        with contextlib.suppress(Exception):  # closing makes `listen` report it and connect again
            while True:
                await self.link.take([], {"alive": time.time()})
                await asyncio.sleep(_PING_SECONDS)
                await self._ask("ping")
        await socket.close()

    async def _handle(self, frame: dict[str, Any]) -> None:
        body = frame.get("body") or {}
        if frame.get("cmd") == "aibot_msg_callback":
            await self._take(body)
        elif body.get("event", {}).get("eventtype") == "disconnected_event":
            raise Unavailable("Another program connected as this robot, and WeCom allows only one.")
        else:
            self._answer(frame.get("headers", {}).get("req_id"), frame)

    def _answer(self, request_id: str, frame: dict[str, Any]) -> None:
        if (waiting := self._answers.get(request_id)) and not waiting.done():
            waiting.set_result(frame)

    async def _take(self, message: dict[str, Any]) -> None:
        """A robot hears only what is addressed to it."""
        user, text, is_group = message["from"]["userid"], _words(message).strip(), message["chattype"] == "group"
        chat = message["chatid"] if is_group else user
        trigger = Trigger(
            id=message["msgid"],
            thread=f"{chat}:{user}",
            sender=Sender(user),
            text=re.sub(r"^@\S+|\s@\S+$", "", text, count=1) if is_group else text,
            addressed=True,
            context=_words(message.get("quote") or {}),
            at=message.get("create_time") or time.time(),
            address={"chatid": chat, "chat_type": 2 if is_group else 1},
        )
        await self.take_unthreaded(trigger)

    async def _ask(self, command: str, body: dict[str, Any] | None = None) -> None:
        if self._socket is None:
            raise Unavailable("There is no connection to WeCom.")
        frame = _frame(command, body)
        waiting = self._answers[frame["headers"]["req_id"]] = asyncio.Future()
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await self._socket.send_json(frame)
                answer = await waiting
        except (TimeoutError, ConnectionError):
            raise Unavailable("WeCom did not answer.") from None
        finally:
            del self._answers[frame["headers"]["req_id"]]
        if code := answer.get("errcode"):
            raise (Unavailable if code in _MENDABLE else Refused)(f"WeCom answered {code}: {answer.get('errmsg')}")

    async def post(self, reply: Reply, text: str, key: str) -> None:
        await self._ask("aibot_send_msg", reply.address | {"msgtype": "markdown", "markdown": {"content": text}})


adapter = WeCom

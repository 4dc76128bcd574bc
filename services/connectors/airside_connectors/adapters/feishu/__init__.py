"""Feishu and Lark, over the long connection."""

import asyncio
import contextlib
from typing import Any
from urllib.parse import parse_qs, urlsplit

import orjson
from pydantic import SecretStr

from airside_connectors.adapters._chat import ChatWithHistory, frames, patiently, skipping_malformed
from airside_connectors.adapters.feishu import wire
from airside_connectors.interface import Answer, Refused, Settings, Unavailable, setting
from airside_protocol.connectors import Reply, Sender, Trigger

_BAD_TOKEN = (99991661, 99991663, 99991664, 99991665)
_THROTTLED = (99991400, 230020)
_ABOUT_A_MESSAGE = range(230_000, 240_000)
_MENDABLE = (230006, 230027, 230049)
"""The bot is not enabled, a permission is missing, or the message is still being sent."""


class FeishuSettings(Settings):
    app_id: str = setting("App ID", "App ID")
    app_secret: SecretStr = setting("App secret", "App Secret")
    api_url: str = setting(
        "API address (for Lark, https://open.larksuite.com)",
        "API 地址（Lark 为 https://open.larksuite.com）",
        "https://open.feishu.cn",
    )


def _words(kind: str, content: str) -> str:
    """Of a text or a rich text message. Mentions are placeholders, such as `@_user_1`."""
    if kind not in ("text", "post"):
        return ""
    body = orjson.loads(content)
    lines = ["".join(map(_element, line)) for line in body.get("content", ())]
    return "\n".join(filter(None, (body.get("text"), body.get("title"), *lines)))


def _element(element: dict[str, Any]) -> str:
    if element["tag"] == "a":
        return f"[{element.get('text', '')}]({element['href']})"
    return str(element.get("user_id" if element["tag"] == "at" else "text", ""))


class Feishu(ChatWithHistory[FeishuSettings]):
    title = "Feishu / Lark"
    settings_type = FeishuSettings
    part_size = 10_000
    _me = ""

    async def _request(self, method: str, path: str, **options: Any) -> Any:
        return self._read(await self.link.request(method, self.settings.api_url.rstrip("/") + path, **options))

    def _read(self, answer: Answer) -> Any:
        result = answer.json()
        if (code := result.get("code")) == 0:
            return result
        reason = f"Feishu answered {code}: {result.get('msg')}"
        if code in _BAD_TOKEN:
            self.forget_token()
        if code in _THROTTLED:
            raise Unavailable(reason, min(max(float(answer.headers.get("x-ogw-ratelimit-reset", 1)), 1), 60))
        raise (Refused if code in _ABOUT_A_MESSAGE and code not in _MENDABLE else Unavailable)(reason)

    async def _call(self, method: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"Bearer {await self.token()}"}
        return await self._request(method, f"/open-apis/{path}", headers=headers, **options)

    async def _all(self, path: str, **query: str) -> list[Any]:
        """Nothing, if the chat or the message is gone."""
        found: list[Any] = []
        query["page_size"] = "50"
        while True:
            try:
                page = (await patiently(lambda: self._call("GET", path, params=query)))["data"]
            except Refused:
                return found
            found += page.get("items") or []
            if not page.get("has_more"):
                return found
            query["page_token"] = page["page_token"]

    async def sign_in(self) -> tuple[str, float]:
        body = {"app_id": self.settings.app_id, "app_secret": self.settings.app_secret.get_secret_value()}
        grant = await self._request("POST", "/open-apis/auth/v3/tenant_access_token/internal", json=body)
        return grant["tenant_access_token"], grant["expire"]

    async def test(self) -> str:
        self.forget_token()
        return f"Signed in as {(await self._call('GET', 'bot/v3/info'))['bot']['app_name']}."

    async def listen(self) -> None:
        self._me = self._me or (await self._call("GET", "bot/v3/info"))["bot"]["open_id"]
        body = {"AppID": self.settings.app_id, "AppSecret": self.settings.app_secret.get_secret_value()}
        endpoint = (await self._request("POST", "/callback/ws/endpoint", json=body))["data"]
        service = int(parse_qs(urlsplit(endpoint["URL"]).query)["service_id"][0])
        every = (endpoint.get("ClientConfig") or {}).get("PingInterval") or 120
        async with self.socket(endpoint["URL"]) as socket, self.listening():

            async def ping() -> None:
                with contextlib.suppress(ConnectionError):
                    while True:
                        await socket.send_bytes(wire.encode(service, wire.CONTROL, type="ping"))
                        await asyncio.sleep(every)

            pinging = asyncio.create_task(ping())
            try:
                await self._read_events(socket)
            finally:
                pinging.cancel()

    async def _read_events(self, socket: Any) -> None:
        partial: dict[str, dict[int, bytes]] = {}
        async for data in frames(socket):
            frame = wire.Frame.FromString(data)
            headers = {header.key: header.value for header in frame.headers}
            if frame.method != wire.DATA:
                continue
            pieces = partial.setdefault(headers["message_id"], {})
            pieces[int(headers.get("seq", 0))] = frame.payload
            if len(pieces) < int(headers.get("sum", 1)):
                continue
            del partial[headers["message_id"]]
            with skipping_malformed():
                event = orjson.loads(b"".join(pieces[number] for number in sorted(pieces)))
                if event.get("header", {}).get("event_type") == "im.message.receive_v1":
                    await self.take_pushed(self._pushed(**event["event"]))
            frame.payload = b'{"code":200}'
            await socket.send_bytes(frame.SerializeToString())

    def _pushed(self, message: dict[str, Any], sender: dict[str, Any], **_: Any) -> list[Trigger]:
        """In the shape that history has."""
        listed = message | {
            "msg_type": message["message_type"],
            "body": {"content": message["content"]},
            "sender": {"id": sender["sender_id"].get("open_id") or "", "sender_type": sender["sender_type"]},
            "mentions": [each | {"id": each["id"].get("open_id")} for each in message.get("mentions") or ()],
        }
        return self._triggers([listed], is_direct=message["chat_type"] == "p2p")

    def _triggers(self, messages: list[Any], *, is_direct: bool) -> list[Trigger]:
        triggers, mine = [], (self._me, self.settings.app_id)
        for message in messages:
            if message.get("deleted") or message["sender"]["id"] in mine:
                continue
            text, addressed = _words(message["msg_type"], message["body"]["content"]), is_direct
            # The longest key first, since @_user_1 begins @_user_10.
            for mention in sorted(message.get("mentions") or (), key=lambda each: -len(each["key"])):
                addressed |= mention["id"] in mine
                text = text.replace(mention["key"], "" if mention["id"] in mine else f"@{mention['name']}")
            if text.strip() and (addressed or message.get("root_id")):
                trigger = Trigger(
                    id=message["message_id"],
                    thread=message.get("root_id") or message["message_id"],
                    sender=Sender(message["sender"]["id"], bot=message["sender"]["sender_type"] != "user"),
                    text=text,
                    addressed=addressed,
                    at=int(message["create_time"]) / 1000,
                    address={"chat": message["chat_id"], "is_direct": is_direct},
                )
                triggers.append(trigger)
        return triggers

    async def missed(self, since: float) -> list[Trigger]:
        """Feishu lists only groups, so a direct chat is known from its threads."""
        known = await self.link.threads()
        chats = {chat["chat_id"]: False for chat in await self._all("im/v1/chats")}
        chats |= {address["chat"]: address["is_direct"] for address in known.values()}
        messages = [message for root in known for message in await self._all(f"im/v1/messages/{root}")]
        for chat in chats:
            query = {"container_id_type": "chat", "container_id": chat, "start_time": str(int(since))}
            messages += await self._all("im/v1/messages", **query)
        for thread in {message["thread_id"] for message in messages if message.get("thread_id")}:
            messages += await self._all("im/v1/messages", container_id_type="thread", container_id=thread)
        return [t for each in messages for t in self._triggers([each], is_direct=chats.get(each["chat_id"], False))]

    async def post(self, reply: Reply, text: str, key: str) -> None:
        content = orjson.dumps({"text": text}).decode()
        body = {"msg_type": "text", "content": content, "reply_in_thread": True, "uuid": key}
        await self._call("POST", f"im/v1/messages/{reply.thread}/reply", json=body)


adapter = Feishu

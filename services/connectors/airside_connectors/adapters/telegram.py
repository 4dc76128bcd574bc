"""Telegram, by long polling."""

import dataclasses
import re
from typing import Any

from pydantic import SecretStr

from airside_connectors.adapters._chat import Chat, plain_links, skipping_malformed, split_new
from airside_connectors.interface import Refused, Settings, Unavailable, setting
from airside_protocol.connectors import Reply, Sender, Trigger

_WAIT_SECONDS = 25
_TAG = re.compile(r"#t(\d{1,18})\Z")
"""Ends each reply in a group and names its thread's first message: Telegram shows only one step of a reply chain."""


class TelegramSettings(Settings):
    bot_token: SecretStr = setting("Bot token", "机器人令牌")
    api_url: str = setting("API address", "API 地址", "https://api.telegram.org")


def _text(message: dict[str, Any]) -> str:
    return str(message.get("text") or message.get("caption") or "")


class Telegram(Chat[TelegramSettings]):
    title = "Telegram"
    settings_type = TelegramSettings
    encoding = "utf-16-le"
    part_size = 2 * 4_000

    async def _call(self, method: str, **body: Any) -> Any:
        url = f"{self.settings.api_url.rstrip('/')}/bot{self.settings.bot_token.get_secret_value()}/{method}"
        answer = await self.link.request("POST", url, json=body, seconds=_WAIT_SECONDS + 15)
        result = answer.json()
        if not result.get("ok"):
            kind = Refused if answer.status in (400, 403) else Unavailable
            raise kind(f"Telegram answered {method}: {result.get('description')}")
        return result["result"]

    async def test(self) -> str:
        return f"Signed in as @{(await self._call('getMe'))['username']}."

    async def listen(self) -> None:
        me, wait, confirming = await self._call("getMe"), 0, dict[str, int]()
        while True:
            updates = await self._call("getUpdates", timeout=wait, allowed_updates=["message"], **confirming)
            if not wait:
                await self.link.connected()
            for update in updates:
                with skipping_malformed():
                    if "from" in update.get("message", ()):
                        await self._take(update["message"], me)
            # No offset is kept for longer: after a quiet week, Telegram numbers its updates afresh.
            wait, confirming = _WAIT_SECONDS, {"offset": updates[-1]["update_id"] + 1} if updates else {}

    async def _take(self, message: dict[str, Any], me: dict[str, Any]) -> None:
        chat, user = message["chat"]["id"], message["from"]
        text, mentions = re.subn(rf"@{me['username']}\b", "", _text(message), flags=re.IGNORECASE)
        if text.strip() in ("", "/start") or message["date"] < int(self.link.created_at.timestamp()):
            return
        trigger = Trigger(
            id=f"{chat}:{message['message_id']}",
            thread=str(chat),
            sender=Sender(str(user["id"]), user.get("first_name", ""), user["is_bot"]),
            text=text,
            addressed=True,
            at=message["date"],
            address={"chat": chat},
        )
        if message["chat"]["type"] == "private":
            await self.take_unthreaded(trigger)
            return
        is_new, text = split_new(text)
        parent = message.get("reply_to_message") or {}
        if is_new or "forum_topic_created" in parent:  # all in a topic is a reply to its opening
            parent = {}
        tag = _TAG.search(_text(parent)) if parent.get("from", {}).get("id") == me["id"] else None
        root = int(tag[1]) if tag else parent.get("message_id", message["message_id"])
        addressed = bool(mentions or tag)
        if text and (addressed or parent):
            topic = message["message_thread_id"] if message.get("is_topic_message") else None
            in_group = dataclasses.replace(
                trigger, thread=f"{chat}:{root}", text=text, addressed=addressed, context=_text(parent),
                address={"chat": chat, "root": root, "topic": topic},
            )  # fmt: skip
            await self.link.take([in_group])

    def render(self, markdown: str) -> str:
        return plain_links(markdown)

    async def post(self, reply: Reply, text: str, key: str) -> None:
        body = {"chat_id": reply.address["chat"], "text": text, "link_preview_options": {"is_disabled": True}}
        if root := reply.address.get("root"):
            body["text"] = f"{text}\n\n#t{root}"
            body["reply_parameters"] = {"message_id": root, "allow_sending_without_reply": True}
        if topic := reply.address.get("topic"):
            body["message_thread_id"] = topic
        await self._call("sendMessage", **body)


adapter = Telegram

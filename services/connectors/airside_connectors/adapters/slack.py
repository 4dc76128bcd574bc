"""Slack, in Socket Mode."""

import html
import re
from typing import Any

import orjson
from pydantic import SecretStr

from airside_connectors.adapters._chat import LINK, ChatWithHistory, frames, patiently, skipping_malformed
from airside_connectors.interface import Refused, Settings, Unavailable, setting
from airside_protocol.connectors import Reply, Sender, Trigger

_FINAL = (
    "channel_not_found", "thread_not_found", "not_in_channel", "is_archived", "msg_too_long", "invalid_blocks",
    "cannot_reply_to_message", "restricted_action",
)  # fmt: skip
_WRITTEN = (None, "thread_broadcast", "file_share", "bot_message")
"""The subtypes that are not edits, joins and the like."""


class SlackSettings(Settings):
    bot_token: SecretStr = setting("Bot token (xoxb-…)", "机器人令牌（xoxb-…）")
    app_token: SecretStr = setting("App-level token (xapp-…)", "应用级令牌（xapp-…）")
    api_url: str = setting("API address", "API 地址", "https://slack.com/api")


class Slack(ChatWithHistory[SlackSettings]):
    title = "Slack"
    settings_type = SlackSettings
    part_size = 2_900  # a section block holds 3,000 characters
    _me = ""

    async def _call(self, method: str, **form: str) -> Any:
        token = self.settings.app_token if method.startswith("apps.") else self.settings.bot_token
        url, headers = f"{self.settings.api_url.rstrip('/')}/{method}", f"Bearer {token.get_secret_value()}"
        result = (await self.link.request("POST", url, data=form, headers={"Authorization": headers})).json()
        if not result.get("ok"):
            error, needed = result.get("error", ""), f" It needs {result['needed']}." if "needed" in result else ""
            raise (Refused if error.startswith(_FINAL) else Unavailable)(f"Slack answered {method}: {error}.{needed}")
        return result

    async def _all(self, method: str, field: str, **form: str) -> list[Any]:
        """Nothing, if the channel or the thread is gone."""
        found: list[Any] = []
        form["limit"] = "200"
        while True:
            try:
                page = await patiently(lambda: self._call(method, **form))
            except Refused:
                return found
            found += page[field]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return found
            form["cursor"] = cursor

    async def test(self) -> str:
        me = await self._call("auth.test")
        await self._call("apps.connections.open")
        return f"Signed in to {me['team']} as {me['user']}."

    async def listen(self) -> None:
        self._me = (await self._call("auth.test"))["user_id"]
        async with self.socket((await self._call("apps.connections.open"))["url"]) as socket, self.listening():
            async for frame in frames(socket):
                envelope = orjson.loads(frame)
                if envelope["type"] == "disconnect":
                    return
                with skipping_malformed():
                    event = envelope["payload"]["event"] if envelope["type"] == "events_api" else {}
                    if event.get("type") in ("message", "app_mention"):
                        await self.take_pushed(self._triggers(event["channel"], [event]))
                if "envelope_id" in envelope:
                    await socket.send_json({"envelope_id": envelope["envelope_id"]})

    def _triggers(self, channel: str, messages: list[Any]) -> list[Trigger]:
        triggers = []
        for message in messages:
            text, mentions = re.subn(rf"<@{self._me}(\|[^<>]*)?>", "", message.get("text") or "")
            root, user = message.get("thread_ts") or message["ts"], message.get("user") or message.get("bot_id", "")
            addressed = bool(mentions) or channel.startswith("D")
            if message.get("subtype") not in _WRITTEN or user == self._me or not text.strip():
                continue
            if addressed or root != message["ts"]:
                text = re.sub(r"<((?:https?|mailto):[^|<>]+)\|([^<>]+)>", r"[\2](\1)", text)
                trigger = Trigger(
                    id=f"{channel}:{message['ts']}",
                    thread=f"{channel}:{root}",
                    sender=Sender(user, bot=bool(message.get("bot_id"))),
                    text=text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
                    addressed=addressed,
                    url=f"https://slack.com/archives/{channel}/p{message['ts'].replace('.', '')}",
                    at=float(message["ts"]),
                )
                triggers.append(trigger)
        return triggers

    async def missed(self, since: float) -> list[Trigger]:
        triggers, threads, oldest = [], set(await self.link.threads()), f"{since:.6f}"
        for channel in await self._all("users.conversations", "channels", types="public_channel,private_channel,im"):
            messages = await self._all("conversations.history", "messages", channel=channel["id"], oldest=oldest)
            triggers += self._triggers(channel["id"], messages)
            threads |= {f"{channel['id']}:{message['ts']}" for message in messages if message.get("reply_count")}
        for thread in threads:
            channel, root = thread.split(":")
            replies = await self._all("conversations.replies", "messages", channel=channel, ts=root, oldest=oldest)
            triggers += self._triggers(channel, replies)
        return triggers

    def render(self, markdown: str) -> str:
        """Every mention in Slack is written in angle brackets."""
        pieces = re.split(r"(```.*?```|`[^`\n]*`)", html.escape(markdown, quote=False), flags=re.DOTALL)
        pieces[::2] = [re.sub(r"\*\*(\S[^*\n]*)\*\*", r"*\1*", LINK.sub(r"<\2|\1>", prose)) for prose in pieces[::2]]
        return "".join(pieces)

    async def post(self, reply: Reply, text: str, key: str) -> None:
        channel, root = reply.thread.split(":")
        if reply.repeat:
            earlier = await self._all("conversations.replies", "messages", channel=channel, ts=root)
            if any(block.get("block_id") == key for message in earlier for block in message.get("blocks", ())):
                return
        # Without `verbatim`, Slack would make a mention of a bare @channel.
        section = {"type": "mrkdwn", "text": text, "verbatim": True}
        blocks = orjson.dumps([{"type": "section", "block_id": key, "text": section, "expand": True}]).decode()
        quiet = {"unfurl_links": "false", "unfurl_media": "false"}
        await self._call("chat.postMessage", channel=channel, thread_ts=root, text=text, blocks=blocks, **quiet)


adapter = Slack

"""DingTalk, in Stream mode. Replies use the robot API, since a message's own reply address expires."""

from typing import Any

import orjson
from pydantic import SecretStr

from airside_connectors.adapters._chat import Chat, defused, frames, plain_links, skipping_malformed
from airside_connectors.interface import Refused, Settings, Unavailable, setting
from airside_protocol.connectors import Reply, Sender, Trigger

_MESSAGES = "/v1.0/im/bot/messages/get"
_MENDABLE = ("invalidauthentication", "toofast", "too.fast", "toomany", "limit", "flowcontrol", "system.error")


class DingTalkSettings(Settings):
    client_id: str = setting("Client ID (AppKey)", "Client ID（AppKey）")
    client_secret: SecretStr = setting("Client secret (AppSecret)", "Client Secret（AppSecret）")
    api_url: str = setting("API address", "API 地址", "https://api.dingtalk.com")


class DingTalk(Chat[DingTalkSettings]):
    title = "DingTalk"
    settings_type = DingTalkSettings
    part_size = 4_000

    async def _call(self, path: str, body: dict[str, Any], token: str | None = None) -> Any:
        url = f"{self.settings.api_url.rstrip('/')}/v1.0/{path}"
        headers = {"x-acs-dingtalk-access-token": token} if token else {}
        answer = await self.link.request("POST", url, json=body, headers=headers)
        result = answer.json()
        if answer.status == 200:
            return result
        code = str(result.get("code", answer.status))
        if answer.status == 401 or code == "InvalidAuthentication":
            self.forget_token()
        is_final = token and answer.status == 400 and not any(word in code.lower() for word in _MENDABLE)
        raise (Refused if is_final else Unavailable)(f"DingTalk answered {code}: {result.get('message')}")

    async def sign_in(self) -> tuple[str, float]:
        body = {"appKey": self.settings.client_id, "appSecret": self.settings.client_secret.get_secret_value()}
        grant = await self._call("oauth2/accessToken", body)
        return grant["accessToken"], grant["expireIn"]

    async def test(self) -> str:
        await self.sign_in()
        return f"Signed in as the app {self.settings.client_id}."

    async def listen(self) -> None:
        body = {
            "clientId": self.settings.client_id,
            "clientSecret": self.settings.client_secret.get_secret_value(),
            "subscriptions": [{"type": "CALLBACK", "topic": _MESSAGES}],
        }
        gateway = await self._call("gateway/connections/open", body)
        async with self.socket(gateway["endpoint"], ticket=gateway["ticket"]) as socket:
            await self.link.connected()
            async for data in frames(socket):
                frame = orjson.loads(data)
                topic = frame["headers"]["topic"]
                if topic == "disconnect":
                    return
                if topic == _MESSAGES:
                    with skipping_malformed():
                        await self._take(orjson.loads(frame["data"]))
                headers = {"messageId": frame["headers"]["messageId"], "contentType": "application/json"}
                echo = frame["data"] if topic == "ping" else '{"response":null}'
                await socket.send_json({"code": 200, "message": "OK", "headers": headers, "data": echo})

    async def _take(self, message: dict[str, Any]) -> None:
        """A robot hears only what is addressed to it, with the mention removed."""
        content = message.get("content") or {}
        rich = "".join(piece.get("text", "") for piece in content.get("richText", ()))
        # A staff id is chosen by its organization, so another organization's proves nothing.
        staff = message.get("senderStaffId") if message.get("senderCorpId") == message.get("chatbotCorpId") else None
        sender, is_group = staff or message["senderId"], message["conversationType"] == "2"
        trigger = Trigger(
            id=message["msgId"],
            thread=f"{message['conversationId']}:{sender}",
            sender=Sender(sender, message.get("senderNick", ""), message["senderId"] == message.get("chatbotUserId")),
            text=message.get("text", {}).get("content") or rich or content.get("recognition", ""),
            addressed=True,
            at=message["createAt"] / 1000,
            address={"robotCode": message.get("robotCode") or self.settings.client_id}
            | ({"openConversationId": message["conversationId"]} if is_group else {"userIds": [sender]}),
        )
        await self.take_unthreaded(trigger)

    def render(self, markdown: str) -> str:
        return defused(plain_links(markdown))

    async def post(self, reply: Reply, text: str, key: str) -> None:
        path = "robot/oToMessages/batchSend" if "userIds" in reply.address else "robot/groupMessages/send"
        body = reply.address | {"msgKey": "sampleText", "msgParam": orjson.dumps({"content": text}).decode()}
        result = await self._call(path, body, await self.token())
        if result.get("flowControlledStaffIdList"):
            raise Unavailable("DingTalk's rate limit was reached.")
        if result.get("invalidStaffIdList"):
            raise Refused("DingTalk does not know the person who asked.")


adapter = DingTalk

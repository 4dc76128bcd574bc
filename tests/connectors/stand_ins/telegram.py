"""Telegram's Bot API, with one group and one private chat. A follow-up is a reply to the bot's last message."""

import asyncio
import contextlib

from aiohttp import web

from tests.connectors.stand_ins._chat import ChatStandIn

USERS = {"ada": 101, "stranger": 102, "bot": 103, "airside": 100}


def refusal(status, description):
    return web.json_response({"ok": False, "error_code": status, "description": description}, status=status)


class Telegram(ChatStandIn):
    ada = "101"
    allow = (ada,)
    drops_repeats = False

    def __init__(self):
        self.updates, self.arrived = [], asyncio.Event()
        super().__init__()

    def routes(self):
        return [web.post("/bot{token}/{method}", self.call)]

    def settings(self):
        return {"bot_token": "100:secret", "api_url": self.url}

    def shown(self, message):
        user = {"id": USERS[message.sender], "is_bot": message.sender in ("bot", "airside"), "first_name": "Someone"}
        chat = {"id": 101, "type": "private"} if message.direct else {"id": -5, "type": "supergroup"}
        text = ("@airside_bot " if message.addressed and not message.direct else "") + message.text
        return {"message_id": message.id, "from": user, "chat": chat, "date": int(message.at), "text": text}

    async def offer(self, message):
        shown = self.shown(message)
        if message.parent and not message.direct:
            ours = [each for each in self.messages.values() if each.root is message.root and each.sender == "airside"]
            shown["reply_to_message"] = self.shown([message.parent, *ours][-1])
        self.updates.append({"update_id": next(self.ids), "message": shown})
        self.arrived.set()

    async def call(self, request):
        body = await request.json()
        if request.match_info["token"] != "100:secret":
            return refusal(401, "Unauthorized")
        match request.match_info["method"]:
            case "getMe":
                result = {"id": 100, "is_bot": True, "username": "airside_bot"}
            case "getUpdates":
                self.updates = [each for each in self.updates if each["update_id"] >= body.get("offset", 0)]
                if not self.updates:
                    self.arrived.clear()
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(self.arrived.wait(), body["timeout"])
                result = self.updates[:3]
            case "sendMessage":
                if len(body["text"].encode("utf-16-le")) > 2 * 4096 or "parse_mode" in body:
                    return refusal(400, "Bad Request: message is too long")
                private = (each for each in self.messages.values() if each.direct)
                root = next(private) if body["chat_id"] > 0 else self.messages[body["reply_parameters"]["message_id"]]
                result = self.shown(self.record(body["text"], root, "airside"))
                root.posts.append(body["text"])
        return web.json_response({"ok": True, "result": result})


stand_in = Telegram

"""Slack's Web API and Socket Mode, with one channel and one direct chat."""

import json

from aiohttp import web

from tests.connectors.stand_ins._chat import ChatStandIn, page


def ts(message):
    return f"{message.at:.6f}"


class Slack(ChatStandIn):
    def __init__(self):
        self.blocks = {}
        super().__init__()

    def routes(self):
        return [web.post("/api/{method}", self.call), web.get("/link", self.serve_socket)]

    def settings(self):
        return {"bot_token": "xoxb-test", "app_token": "xapp-test", "api_url": f"{self.url}/api"}

    async def is_post(self, request):
        return request.path.endswith("chat.postMessage")

    def shown(self, message):
        text = ("<@UAIRSIDE> " if message.addressed and not message.direct else "") + message.text
        shown = {"type": "message", "user": message.sender, "text": text, "ts": ts(message)}
        shown["blocks"] = self.blocks.get(message.id, [])
        if message.parent:
            shown["thread_ts"] = ts(message.parent)
        elif replies := sum(each.parent is message for each in self.messages.values()):
            shown |= {"thread_ts": ts(message), "reply_count": replies}
        return shown | ({"bot_id": "B1"} if message.sender in ("bot", "UAIRSIDE") else {})

    async def greet(self, socket):
        await socket.send_json({"type": "hello", "num_connections": 1})
        return True

    async def push(self, socket, key, message):
        for kind in ("message", "app_mention")[: 2 if message.addressed and not message.direct else 1]:
            event = self.shown(message) | {"type": kind, "channel": "D1" if message.direct else "C1"}
            await socket.send_json({"type": "events_api", "envelope_id": key, "payload": {"event": event}})

    async def hear(self, socket, frame):
        self.unacknowledged.pop(frame.json()["envelope_id"], None)

    async def call(self, request):
        method, form = request.match_info["method"], await request.post()
        token = "xapp-test" if method == "apps.connections.open" else "xoxb-test"
        if request.headers["Authorization"] != f"Bearer {token}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        return web.json_response({"ok": True} | await self.answer(method, form))

    async def answer(self, method, form):
        here = [each for each in self.messages.values() if each.direct == (form.get("channel") == "D1")]
        newer = [each for each in here if each.at > float(form.get("oldest", 0))]
        match method:
            case "auth.test":
                return {"team": "Example", "user": "airside", "user_id": "UAIRSIDE"}
            case "apps.connections.open":
                return {"url": f"{self.url.replace('http', 'ws')}/link"}
            case "users.conversations":
                return {"channels": [{"id": "C1"}, {"id": "D1"}]}
            case "conversations.history":
                found = [each for each in reversed(newer) if not each.parent]
            case "conversations.replies":
                found = [each for each in newer if ts(each.root) == form["ts"]]
            case "chat.postMessage":
                (section,) = blocks = json.loads(form["blocks"])
                if len(text := section["text"]["text"]) > 3000 or not section["text"]["verbatim"]:
                    return {"ok": False, "error": "invalid_blocks"}
                root = next(each for each in here if ts(each) == form["thread_ts"])
                self.blocks[(posted := self.record(text, root, "UAIRSIDE")).id] = blocks
                root.posts.append(text)
                await self.offer(posted)
                return {"ts": ts(posted)}
        items, cursor = page(found, form.get("cursor"))
        return {"messages": [self.shown(each) for each in items], "response_metadata": {"next_cursor": cursor}}


stand_in = Slack

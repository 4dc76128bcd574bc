"""Feishu's messaging API and long connection, with one group and one direct chat. Events come in two frames."""

import json

from aiohttp import web

from airside_connectors.adapters.feishu import wire
from tests.connectors.stand_ins._chat import ChatStandIn, page


def answer(status=200, **body):
    return web.json_response({"code": 0, "msg": "ok"} | body, status=status)


class Feishu(ChatStandIn):
    def __init__(self):
        self.uuids = set()
        super().__init__()

    def routes(self):
        return [
            web.post("/open-apis/auth/v3/tenant_access_token/internal", self.sign_in),
            web.post("/callback/ws/endpoint", self.endpoint),
            web.get("/ws", self.serve_socket),
            web.route("*", "/open-apis/{path:.+}", self.call),
        ]

    def settings(self):
        return {"app_id": "cli_test", "app_secret": "secret", "api_url": self.url}

    async def is_post(self, request):
        return request.path.endswith("/reply")

    def throttled(self):
        body = {"code": 99991400, "msg": "request trigger frequency limit"}
        return web.json_response(body, status=400, headers={"x-ogw-ratelimit-reset": "1"})

    async def sign_in(self, request):
        if await request.json() != {"app_id": "cli_test", "app_secret": "secret"}:
            return answer(code=10014, msg="app secret invalid")
        return answer(tenant_access_token=self.new_token(), expire=7200)

    async def endpoint(self, request):
        if await request.json() != {"AppID": "cli_test", "AppSecret": "secret"}:
            return answer(code=514, msg="auth failed")
        url = f"{self.url.replace('http', 'ws')}/ws?device_id=1&service_id=7"
        return answer(data={"URL": url, "ClientConfig": {"PingInterval": 120}})

    def parts(self, message):
        """What an event and history have in common, the content, and whether the bot is mentioned."""
        mentions = message.addressed and not message.direct
        common = {"message_id": f"om_{message.id}", "create_time": str(int(message.at * 1000) + 1)}
        common["chat_id"] = "oc_direct" if message.direct else "oc_group"
        if message.parent:
            common["root_id"] = f"om_{message.root.id}"
        if any(each.parent is message.root for each in self.messages.values()):
            common["thread_id"] = f"omt_{message.root.id}"
        return common, json.dumps({"text": "@_user_1 " * mentions + message.text}), mentions

    def listed(self, message):
        common, content, mentions = self.parts(message)
        sender = {"id": message.sender, "sender_type": "app" if message.sender in ("bot", "cli_test") else "user"}
        named = [{"key": "@_user_1", "id": "ou_airside", "name": "Airside"}] * mentions
        return common | {"msg_type": "text", "body": {"content": content}, "sender": sender, "mentions": named}

    async def push(self, socket, key, message):
        common, content, mentions = self.parts(message)
        named = [{"key": "@_user_1", "id": {"open_id": "ou_airside"}, "name": "Airside"}] * mentions
        common |= {"message_type": "text", "content": content, "mentions": named}
        common["chat_type"] = "p2p" if message.direct else "group"
        sender = {"sender_id": {"open_id": message.sender}, "sender_type": "bot" if message.sender == "bot" else "user"}
        event = {"header": {"event_type": "im.message.receive_v1"}, "event": {"message": common, "sender": sender}}
        payload = json.dumps(event).encode()
        for seq, piece in enumerate((payload[:50], payload[50:])):
            headers = {"type": "event", "message_id": key, "sum": "2", "seq": str(seq)}
            await socket.send_bytes(wire.encode(7, wire.DATA, piece, **headers))

    async def hear(self, socket, frame):
        frame = wire.Frame.FromString(frame.data)
        if frame.method == wire.CONTROL:
            await socket.send_bytes(wire.encode(7, wire.CONTROL, type="pong"))
        elif json.loads(frame.payload)["code"] == 200:
            self.unacknowledged.pop(next(each.value for each in frame.headers if each.key == "message_id"), None)

    async def call(self, request):
        if request.headers["Authorization"].removeprefix("Bearer ") not in self.tokens:
            return answer(400, code=99991663, msg="Invalid access token for authorization")
        query, every = request.query, self.messages.values()
        match request.match_info["path"].split("/"):
            case ["bot", "v3", "info"]:
                return answer(bot={"app_name": "Airside", "open_id": "ou_airside"})
            case ["im", "v1", "chats"]:
                return answer(data={"items": [{"chat_id": "oc_group"}], "has_more": False})
            case ["im", "v1", "messages", root, "reply"]:
                body, root = await request.json(), self.messages[int(root[3:])]
                if body["uuid"] not in self.uuids:
                    self.uuids.add(body["uuid"])
                    root.posts.append(self.record(json.loads(body["content"])["text"], root, "cli_test").text)
                return answer(data={})
            case ["im", "v1", "messages", one]:
                found = [self.messages[int(one[3:])]]
            case _ if query["container_id_type"] == "thread":
                found = [each for each in every if f"omt_{each.root.id}" == query["container_id"]]
            case _:
                found = [each for each in every if self.parts(each)[0]["chat_id"] == query["container_id"]]
                found = [each for each in found if not each.parent and each.at >= int(query["start_time"])]
        items, cursor = page(found, query.get("page_token"))
        return answer(data={"items": list(map(self.listed, items)), "has_more": bool(cursor), "page_token": cursor})


stand_in = Feishu

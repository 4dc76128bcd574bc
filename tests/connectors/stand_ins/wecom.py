"""WeCom's long connection for smart robots. Each thread is a chat, and robots do not hear each other.

The protocol has no acknowledgement, so every message is sent again on each connection. The real service does not
do that: what it sends while Airside is down or being killed can be lost.
"""

from aiohttp import web

from tests.connectors.stand_ins._chat import ChatStandIn


class WeCom(ChatStandIn):
    drops_repeats = False
    keeps_while_offline = True

    def routes(self):
        return [web.get("/", self.serve_socket)]

    def settings(self):
        return {"bot_id": "robot", "secret": "secret", "socket_url": self.url.replace("http", "ws")}

    async def greet(self, socket):
        frame = await socket.receive_json()
        is_known = (frame["cmd"], frame["body"]) == ("aibot_subscribe", {"bot_id": "robot", "secret": "secret"})
        await socket.send_json({"headers": frame["headers"], "errcode": 0 if is_known else 853000, "errmsg": ""})
        if is_known:
            await self.hang_up()
        return is_known

    async def push(self, socket, key, message):
        if message.sender == "bot":
            return
        body = {"msgid": f"msg{message.id}", "aibotid": "robot", "from": {"userid": message.sender}, "msgtype": "text"}
        body |= {"create_time": int(message.at), "text": {"content": "@Airside " * (not message.direct) + message.text}}
        body |= {"chattype": "single"} if message.direct else {"chattype": "group", "chatid": f"wr{message.root.id}"}
        await socket.send_json({"cmd": "aibot_msg_callback", "headers": {"req_id": key}, "body": body})

    async def hear(self, socket, frame):
        frame, code = frame.json(), 0
        if self.faults:
            code = 846607 if self.faults.pop(0) == "throttle" else -1
        elif frame["cmd"] == "aibot_send_msg":
            chat, text = frame["body"]["chatid"], frame["body"]["markdown"]["content"]
            direct = (each for each in self.messages.values() if each.direct and each.sender == chat)
            root = next(direct) if frame["body"]["chat_type"] == 1 else self.messages[int(chat[2:])]
            if len(text.encode()) > 20_480:
                code = 40058
            else:
                root.posts.append(text)
        await socket.send_json({"headers": frame["headers"], "errcode": code, "errmsg": "failed" if code else "ok"})


stand_in = WeCom

"""DingTalk's Stream gateway and robot API. Each thread is a conversation.

It keeps messages while there is no connection, which the real service does not promise.
"""

import json

from aiohttp import web

from tests.connectors.stand_ins._chat import ChatStandIn

TOPIC = "/v1.0/im/bot/messages/get"


def refusal(status, code):
    return web.json_response({"code": code, "message": "Refused"}, status=status)


class DingTalk(ChatStandIn):
    drops_repeats = False
    keeps_while_offline = True

    def routes(self):
        return [
            web.post("/v1.0/oauth2/accessToken", self.sign_in),
            web.post("/v1.0/gateway/connections/open", self.open),
            web.get("/connect", self.connect),
            web.post("/v1.0/robot/{how:groupMessages/send|oToMessages/batchSend}", self.post),
        ]

    def settings(self):
        return {"client_id": "ding", "client_secret": "secret", "api_url": self.url}

    def throttled(self):
        return refusal(403, "Forbidden.AccessDenied.QpsLimitForApi")

    async def sign_in(self, request):
        if await request.json() != {"appKey": "ding", "appSecret": "secret"}:
            return refusal(400, "invalidClientIdOrSecret")
        return web.json_response({"accessToken": self.new_token(), "expireIn": 7200})

    async def open(self, request):
        subscriptions = [{"type": "CALLBACK", "topic": TOPIC}]
        if await request.json() != {"clientId": "ding", "clientSecret": "secret", "subscriptions": subscriptions}:
            return refusal(401, "authFailed")
        return web.json_response({"endpoint": f"{self.url.replace('http', 'ws')}/connect", "ticket": self.new_token()})

    async def connect(self, request):
        return await self.serve_socket(request) if request.query["ticket"] in self.tokens else refusal(401, "ticket")

    async def push(self, socket, key, message):
        data = {
            "msgId": f"msg{message.id}", "msgtype": "text", "text": {"content": f" {message.text}"},
            "conversationId": f"cid{message.root.id}", "conversationType": "1" if message.direct else "2",
            "senderId": f"$:{message.sender}", "senderStaffId": message.sender, "senderCorpId": "corp",
            "chatbotUserId": "$:bot", "chatbotCorpId": "corp", "robotCode": "ding", "createAt": int(message.at * 1000),
        }  # fmt: skip
        headers = {"topic": TOPIC, "messageId": key, "contentType": "application/json"}
        await socket.send_json({"specVersion": "1.0", "type": "CALLBACK", "headers": headers, "data": json.dumps(data)})

    async def hear(self, socket, frame):
        if frame.json()["code"] == 200:
            self.unacknowledged.pop(frame.json()["headers"]["messageId"], None)

    async def post(self, request):
        if request.headers["x-acs-dingtalk-access-token"] not in self.tokens:
            return refusal(400, "InvalidAuthentication")
        body = await request.json()
        if len(body["msgParam"].encode()) > 15_000 or body["robotCode"] != "ding":
            return refusal(400, "invalidParameter")
        if request.match_info["how"].startswith("group"):
            root = self.messages[int(body["openConversationId"][3:])]
        else:
            root = next(each for each in self.messages.values() if each.direct and [each.sender] == body["userIds"])
        root.posts.append(json.loads(body["msgParam"])["content"])
        return web.json_response({"processQueryKey": "key"})


stand_in = DingTalk

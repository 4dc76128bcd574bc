"""Hands events to an adapter with no network between, for what no stand-in would send."""

import contextlib
import hmac
import json
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import aiohttp

from airside_connectors import adapters
from airside_connectors.adapters.feishu import wire
from airside_connectors.interface import Answer, Unavailable, Webhook

SECRET, NOWHERE, WHEN = "signing", "http://127.0.0.1:9", "2099-01-01T00:00:00Z"
_FORGE = {"repository": "team/app", "token": "t", "webhook_secret": SECRET}
SETTINGS = {
    "github": _FORGE | {"api_url": NOWHERE},
    "gitea": _FORGE | {"url": NOWHERE},
    "gitlab": _FORGE | {"url": NOWHERE},
    "linear": {"client_id": "c", "client_secret": "s", "webhook_secret": SECRET, "api_url": NOWHERE},
    "slack": {"bot_token": "b", "app_token": "a", "api_url": NOWHERE},
    "telegram": {"bot_token": "b", "api_url": NOWHERE},
    "dingtalk": {"client_id": "c", "client_secret": "s", "api_url": NOWHERE},
    "wecom": {"bot_id": "b", "secret": "s", "socket_url": NOWHERE},
    "feishu": {"app_id": "a", "app_secret": "s", "api_url": NOWHERE},
}
CHATS = ["slack", "telegram", "dingtalk", "wecom", "feishu"]
# One answer that suits every request with which a chat connects.
_WELCOME = {
    "ok": True, "code": 0, "user_id": "U0", "url": NOWHERE, "result": {"id": 100, "username": "airside_bot"},
    "endpoint": NOWHERE, "ticket": "t", "tenant_access_token": "t", "expire": 7200, "bot": {"open_id": "ou_0"},
    "data": {"URL": f"{NOWHERE}?service_id=7"},
}  # fmt: skip


def sample(kind, text, repository="team/app"):
    """A request to Airside, as that service sends it."""
    user, link = {"id": 1, "login": "ada", "type": "User"}, "https://example.com/1"
    said = {"id": 900, "body": f"@airside {text}", "user": user, "html_url": link, "created_at": WHEN}
    session = {"id": "s", "createdAt": WHEN, "creator": {"id": "ada"}, "comment": {"body": text, "userId": "ada"}}
    hub = {"action": "created", "repository": {"full_name": repository}, "comment": said}
    hub["issue"] = said | {"number": 900, "title": "Slow", "labels": [{"name": "bug"}]}
    return {
        "github": hub,
        "gitea": hub,
        "gitlab": {"object_kind": "note", "project": {"path_with_namespace": repository}},
        "linear": {
            "type": "AgentSessionEvent", "action": "prompted", "appUserId": "airside", "promptContext": "Slow",
            "webhookTimestamp": int(time.time() * 1000),
            "agentSession": session | {"issue": {"id": "i", "identifier": "E-1", "title": "Slow", "url": link}},
            "agentActivity": {"id": "a", "createdAt": WHEN, "user": {"id": "ada"}, "content": {"body": text}},
        },
        "slack": {
            "type": "message", "channel": "C1", "user": "ada", "ts": "2.5", "thread_ts": "1.5",
            "text": f"<@U0> {text} <{link}|here>",
        },
        "telegram": {
            "message_id": 2, "date": 4 * 10**9, "chat": {"id": -5, "type": "supergroup"},
            "from": {"id": 1, "is_bot": False, "first_name": "Ada"}, "text": f"@airside_bot {text}",
            "reply_to_message": {"message_id": 1, "from": {"id": 100}, "text": "Done. #t1"},
        },
        "dingtalk": {
            "msgId": "m", "text": {"content": text}, "content": {"richText": [{"text": "a"}]}, "conversationId": "c",
            "conversationType": "2", "senderId": "ada", "senderNick": "Ada", "createAt": 1000,
        },
        "wecom": {
            "msgid": "m", "from": {"userid": "ada"}, "chattype": "group", "chatid": "c", "create_time": 1,
            "msgtype": "mixed", "mixed": {"msg_item": [{"msgtype": "text", "text": {"content": f"@Airside {text}"}}]},
            "quote": {"msgtype": "voice", "voice": {"content": "Slow"}},
        },
        "feishu": {
            "sender": {"sender_id": {"open_id": "ada"}, "sender_type": "user"},
            "message": {
                "message_id": "m", "create_time": "1000", "chat_id": "c", "chat_type": "group", "message_type": "post",
                "content": json.dumps({"content": [[{"tag": "at", "user_id": "@_1"}, {"tag": "text", "text": text}]]}),
                "mentions": [{"key": "@_1", "id": {"open_id": "ou_0"}, "name": "Airside"}],
            },
        },
    }[kind]  # fmt: skip


def signed(body, event="issue_comment", secret=SECRET):
    """With the headers of every service that sends webhooks."""
    digest = hmac.new(secret.encode(), body, "sha256").hexdigest()
    headers = {"x-hub-signature-256": f"sha256={digest}", "linear-signature": digest, "x-gitlab-token": secret}
    return Webhook(headers | {"x-github-event": event}, body)


def _frame(kind, key, event):
    if kind == "feishu":
        payload = json.dumps({"header": {"event_type": "im.message.receive_v1"}, "event": event})
        return wire.encode(7, wire.DATA, payload.encode(), message_id=key)
    return json.dumps(
        {
            "slack": {"type": "events_api", "envelope_id": key, "payload": {"event": event}},
            "dingtalk": {
                "headers": {"topic": "/v1.0/im/bot/messages/get", "messageId": key},
                "data": json.dumps(event),
            },
            "wecom": {"cmd": "aibot_msg_callback", "body": event},
        }[kind]
    )


class Hearing:
    """The adapter's link and its socket. `taken` holds the triggers that it has made."""

    id, created_at = "connector", datetime.fromtimestamp(0, UTC)

    def __init__(self, kind):
        adapter = adapters.load(kind)
        self.kind, self.http, self.taken, self.unsent = kind, self, [], []
        self.adapter = adapter(adapter.settings_type(**SETTINGS[kind]), self)

    async def hear(self, *events):
        """Until the service has nothing more, and hangs up."""
        if self.kind == "telegram":
            self.unsent = [{"update_id": number, "message": event} for number, event in enumerate(events)]
        else:
            self.unsent = ['{"errcode": 0}'] * (self.kind == "wecom")
            self.unsent += [_frame(self.kind, str(number), event) for number, event in enumerate(events)]
        with contextlib.suppress(Unavailable):
            await self.adapter.listen()

    async def request(self, method, url, **options):
        answer = _WELCOME
        if url.endswith("getUpdates"):
            answer = {"ok": bool(self.unsent), "result": [self.unsent.pop(0)] if self.unsent else []}
        return Answer(200, {}, json.dumps(answer).encode())

    async def take(self, triggers, cursor=None):
        self.taken += triggers

    async def cursor(self):
        return {"app_user": "airside"}

    async def open_pulls(self):
        return [1]

    async def poll_soon(self):
        if self.kind in CHATS:
            self.adapter._caught_up.set()  # there is no history to wait for

    async def __aiter__(self):
        while self.unsent:
            yield SimpleNamespace(type=aiohttp.WSMsgType.TEXT, data=self.unsent.pop(0))

    async def ws_connect(self, *_, **__):
        return self

    async def ignore(self, *_):
        return None

    connected = send_json = send_bytes = close = __aenter__ = __aexit__ = ignore

"""Linear's OAuth, agent session webhooks, and the GraphQL operations that Airside uses. A thread is a session's id."""

import hmac
import json
import re
import time
import uuid
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import httpx
from aiohttp import web

from tests.connectors.stand_ins import Event, StandIn
from tests.connectors.stand_ins._chat import page

ISSUE = {
    "id": "issue-1", "identifier": "ENG-7", "title": "Checkout is slow", "description": "It takes a minute.",
    "url": "https://linear.example/issue/ENG-7",
}  # fmt: skip


def error(kind, code, status=400, **headers):
    body = {"errors": [{"message": kind, "extensions": {"type": kind, "code": code}}]}
    return web.json_response(body, status=status, headers=headers)


class Linear(StandIn):
    allow = ("ada",)

    def __init__(self):
        self.sessions, self.prompts, self.activities, self.plans, self.links = [], [], [], {}, {}
        self.access, self.refresh, self.remaining, self.suggested, self.candidates = None, None, 4000, {}, None
        super().__init__()

    def routes(self):
        return [web.post("/oauth/token", self.grant), web.post("/graphql", self.graphql)]

    def settings(self):
        return {"client_id": "app", "client_secret": "secret", "webhook_secret": "signing", "api_url": self.url}

    def install(self, client, name):
        self.asked = dict(parse_qsl(urlsplit(client.post(f"connectors/{name}/authorize")["url"]).query))
        back = httpx.get(self.asked["redirect_uri"], params={"code": "code", "state": self.asked["state"]}, timeout=60)
        assert back.status_code == 303, back.text

    def expire_tokens(self):
        self.access = None

    def throttled(self):
        return error("ratelimited", "RATELIMITED", **{"x-ratelimit-requests-reset": str(int(time.time() * 1000))})

    async def is_post(self, request):
        return request.path == "/graphql" and "agentActivityCreate" in (await request.json())["query"]

    def event(self, text, thread=None, sender="ada", signal=None, app_user="airside"):
        """With no text, the issue is delegated."""
        user = {"id": sender, "name": sender, "app": sender == "bot"}
        node = {"id": str(uuid.uuid4()), "createdAt": datetime.now(UTC).isoformat()}
        if thread:
            session = next(each for each in self.sessions if each["id"] == thread)
            content = {"type": "prompt", "body": text}
            return Event(thread, node | {"agentSession": session, "user": user, "content": content, "signal": signal})
        comment = {"body": text or "This thread is for an agent session.", "user": user if text else None}
        session = node | {"appUser": {"id": app_user}, "creator": user, "comment": comment, "issue": ISSUE}
        return Event(session["id"], session)

    def say(self, text, thread=None, sender="ada", addressed=True, **more):
        event = self.event(text, thread, sender, **more)
        (self.prompts if thread else self.sessions).append(event.payload)
        self.deliver(event)
        return event

    def deliver(self, event, secret="signing", age=0):
        def child(user):  # a webhook does not say whether a user is an app
            return {"id": user["id"], "name": user["name"]}

        node = event.payload
        session = node.get("agentSession", node)
        comment = {"body": session["comment"]["body"], "userId": (session["comment"]["user"] or {}).get("id")}
        shown = {"id": session["id"], "createdAt": session["createdAt"], "issue": ISSUE, "comment": comment}
        body = {
            "type": "AgentSessionEvent", "action": "created", "appUserId": session["appUser"]["id"],
            "agentSession": shown | {"creator": child(session["creator"])},
            "webhookTimestamp": int((time.time() - age) * 1000),
        }  # fmt: skip
        if node is session:
            body["promptContext"] = "<issue>It takes a minute.</issue><guidance>Keep changes small.</guidance>"
        else:
            prompt = {name: node[name] for name in ("id", "createdAt", "content", "signal")}
            body |= {"action": "prompted", "agentActivity": prompt | {"user": child(node["user"])}}
        raw = json.dumps(body).encode()
        return self.post_hook(raw, {"Linear-Signature": hmac.new(secret.encode(), raw, "sha256").hexdigest()})

    def forgeries(self, text):
        return [self.deliver(self.event(text), **how) for how in ({"secret": "guess"}, {"age": 120}, {"age": -120})]

    def shown(self, thread, *types):
        return [each for each in self.activities if each["session"] == thread and each["content"]["type"] in types]

    def replies(self, thread):
        return [each["content"]["body"] for each in self.shown(thread, "elicitation", "response", "error")]

    async def grant(self, request):
        form = await request.post()
        proofs = {"authorization_code": ("code", "code"), "refresh_token": ("refresh_token", self.refresh)}
        name, expected = proofs[form["grant_type"]]
        if (form["client_id"], form["client_secret"], form[name]) != ("app", "secret", expected):
            return web.json_response({"error": "invalid_grant"}, status=400)
        self.access, self.refresh = uuid.uuid4().hex, uuid.uuid4().hex
        return web.json_response({"access_token": self.access, "refresh_token": self.refresh, "expires_in": 86_399})

    async def graphql(self, request):
        if request.headers["Authorization"] != f"Bearer {self.access}":
            return error("authentication error", "AUTHENTICATION_ERROR", 401)
        body = await request.json()
        data = self.answer(re.search(r"(?:query|mutation) (\w+)", body["query"])[1], body["variables"])
        headers = {"x-ratelimit-requests-limit": "5000", "x-ratelimit-requests-remaining": str(self.remaining)}
        return web.json_response({"data": data}, headers=headers) if data else error("invalid input", "INPUT_ERROR")

    def answer(self, operation, given):
        match operation:
            case "Viewer":
                return {"viewer": {"id": "airside", "name": "Airside", "organization": {"name": "Example"}}}
            case "User":
                return {"user": {"active": True, "app": given["id"] == "bot", "guest": given["id"] == "guest"}}
            case "Sessions" | "Prompts":
                nodes = self.sessions if operation == "Sessions" else self.prompts
                items, cursor = page(nodes[::-1], given.get("after"))
                return {"page": {"nodes": items, "pageInfo": {"hasNextPage": bool(cursor), "endCursor": cursor}}}
            case "FindActivity":
                found = [{"id": each["id"]} for each in self.activities if each["id"] == given["id"]]
                return {"agentActivities": {"nodes": found}}
            case "CreateActivity":
                if given.get("ephemeral") and given["content"]["type"] not in ("thought", "action"):
                    return None
                self.activities.append(given)  # even a repeated id, since what Linear does with one is not documented
                return {"agentActivityCreate": {"success": True}}
            case "SetPlan":
                self.plans[given["session"]] = given["plan"]
            case "AddLink":
                self.links[given["session"]] = self.links.get(given["session"], {}) | {given["label"]: given["url"]}
            case "SuggestRepositories":
                self.candidates = given["candidates"]
                rated = [c | {"confidence": self.suggested.get(c["repositoryFullName"], 0.1)} for c in self.candidates]
                return {"issueRepositorySuggestions": {"suggestions": rated}}
        return {"agentSessionUpdate": {"success": True}}


stand_in = Linear

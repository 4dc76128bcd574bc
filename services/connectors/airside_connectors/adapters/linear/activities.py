"""Replies in the shapes that a Linear agent session shows."""

from typing import Any

import orjson

from airside_protocol.connectors import Reply

_BODY_CHARACTERS = 250_000
_DETAIL_CHARACTERS = 2_000
_MOST_ITEMS = 100
_OPTION_CHARACTERS = 256

_TYPES = {"accepted": "thought", "thought": "thought", "declined": "error", "error": "error"}
_STATUSES = {"in_progress": "inProgress", "completed": "completed", "cancelled": "canceled"}


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _detail(value: Any) -> str:
    return _cut(value if isinstance(value, str) else orjson.dumps(value).decode(), _DETAIL_CHARACTERS)


def activity(reply: Reply) -> dict[str, Any]:
    """Variables for `CREATE_ACTIVITY`."""
    data = reply.data
    if reply.kind == "question":
        return _question(reply)
    content = {"type": _TYPES.get(reply.kind, "response"), "body": _cut(reply.text, _BODY_CHARACTERS)}
    if reply.kind == "action":
        content = {"type": "action", "action": data["tool"] or reply.text, "parameter": _detail(data["input"] or "")}
        if data["result"]:
            content["result"] = "\n".join(f"    {line}" for line in _detail(data["result"]).splitlines())
    return {"content": content, "ephemeral": reply.kind in ("thought", "action") and bool(data.get("ephemeral"))}


def _question(reply: Reply) -> dict[str, Any]:
    data, body = reply.data, reply.text
    options, signal = data["options"] or (["allow", "deny"] if data["signal"] == "approval" else []), {}
    if data["signal"] == "auth" and data["url"]:
        body, signal = data["body"], {"signal": "auth", "metadata": {"url": data["url"]}}
    elif 0 < len(options) <= _MOST_ITEMS and all(0 < len(option) <= _OPTION_CHARACTERS for option in options):
        body, signal = data["body"], {"signal": "select", "metadata": {"options": [{"value": o} for o in options]}}
    return {"content": {"type": "elicitation", "body": _cut(body, _BODY_CHARACTERS)}, **signal}


def plan(steps: list[dict[str, Any]]) -> list[dict[str, str]]:
    return [
        {"content": _cut(step["content"], _DETAIL_CHARACTERS), "status": _STATUSES.get(step["status"], "pending")}
        for step in steps[:_MOST_ITEMS]
    ]

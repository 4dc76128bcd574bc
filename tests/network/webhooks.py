"""The shortest way to bring outside text into a workspace."""

import datetime
import uuid

import httpx
from standardwebhooks.webhooks import Webhook


def fire_webhook(board, **fields):
    """Make an autopilot, fire it by its webhook, and return its name."""
    name = f"pilot-{uuid.uuid4().hex[:8]}"
    board.client.post("autopilots", {"name": name, "agent": board.agent(), "prompt": "Look into it.", **fields})
    hook, now = board.client.post(f"autopilots/{name}/webhook"), datetime.datetime.now(datetime.UTC)
    headers = {"webhook-id": "1", "webhook-timestamp": str(int(now.timestamp()))}
    headers["webhook-signature"] = Webhook(hook["secret"]).sign("1", now, "Disk full")
    httpx.post(hook["url"], content="Disk full", headers=headers, timeout=60).raise_for_status()
    return name

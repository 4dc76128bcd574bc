"""The CLI's saved sign-in."""

import json
import os

from airside_chassis.home import home, write_private
from airside_client import Client


def save(url: str, token: str, workspace: str) -> None:
    write_private(home() / "sign-in.json", json.dumps({"url": url, "token": token, "workspace": workspace}))


def saved() -> dict[str, str]:
    path = home() / "sign-in.json"
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}


def connect() -> Client:
    """`AIRSIDE_URL`, `AIRSIDE_TOKEN` and `AIRSIDE_WORKSPACE` override what was saved."""
    overridden = all(os.environ.get(f"AIRSIDE_{name}") for name in ("URL", "TOKEN", "WORKSPACE"))
    return Client.from_environment(**{} if overridden else saved())

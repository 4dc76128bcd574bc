"""`airside demo`, run as a newcomer would, and the way to each of its screens."""

import contextlib
import json
from pathlib import Path

from airside_client import Client
from tests.support.stack import wait_for


@contextlib.contextmanager
def running_demo(terminal):
    """Gives the owner's client, once every agent has got as far as its story goes."""
    try:
        home = Path(terminal.json("demo", "--detach", "--no-browser")["home"])
        client = Client(**json.loads((home / "sign-in.json").read_text()))
        wait_for(lambda: [need["kind"] for need in client.all("needs-you")].count("question") == 2)
        wait_for(lambda: client.all("chats")[0]["state"] == "complete")
        yield client
    finally:
        terminal.cli("demo", "--stop")


def screens(client):
    """Each screen's name, its path, and a text that shows once it has loaded."""
    [asking] = [session for session in client.sessions.all(live=True) if session["agent"]["name"].endswith("Builder")]
    [notice] = [n for n in client.all("inbox") if n["issue"] == asking["issue"] and n["type"] == "question"]
    return {
        "needs-you": ("", "How long should we keep retrying"),
        "board": ("/issues?layout=board", "Offer pickup points"),
        "list": ("/issues?layout=list&status=in_progress&status=in_review&status=todo", "Sign webhook payloads"),
        "issue": (f"/issues/{asking['issue']}", "Three merchants"),
        "session": (f"/sessions/{asking['id']}", "so I will ask"),
        "chat": (f"/chats/{client.all('chats')[0]['id']}", "a real CLI does better"),
        "new-chat": ("/chats/new", "Think it through"),
        "inbox": (f"/inbox/{notice['id']}", "so I will ask"),
        "search": ("/search?q=timeouts", "Handle carrier"),
        "projects": ("/projects", "Customs"),
    }

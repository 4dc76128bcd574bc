"""Pausing an agent, continuing its conversation in this terminal, and handing it back."""

import asyncio
import sys

from airside_chassis.home import home_id
from airside_client import Client
from airside_daemon.takeover import find_cli, take_over
from airside_protocol.failures import AttemptFailed
from airside_protocol.problems import Problem


def takeover(client: Client, session_id: str) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("no_terminal", "A takeover opens the agent's CLI, so run it in a terminal.")
    session = client.sessions.get(session_id)
    path = f"{client.sessions.path(session_id)}/takeover"
    try:
        asyncio.run(find_cli(session_id, client.agents.get(session["agent"]["id"])["runtime"]))
        key = client.post("home-key", {"home_id": home_id()})
        client.post(path)
        try:
            asyncio.run(take_over(session_id, key))
        finally:
            client.delete(path)
    except AttemptFailed as error:
        raise Problem(error.code, error.message) from None

"""NATS subjects. A machine may publish under `up.<machine>` and hear `down.<machine>` and its own inbox."""

from typing import Literal

Verb = Literal["hello", "heartbeat", "goodbye", "claim", "report", "prompts", "upkeep"]

OUTBOX = "outbox"
"""The outbox has new rows."""

EVENTS = "events"
"""The event log has grown."""

DISPATCH = "dispatch"
"""The workspace whose id is the payload may have a task to offer."""

REVOKED = "revoked"
"""The token, member or machine whose id is the payload has lost its access, so its sockets must close."""

FRONT_DOOR = "front-door"
"""Answered by any api replica. While none does, daemons cannot reach the server, and their clocks stand still."""


def request(machine_id: str, verb: Verb) -> str:
    return f"up.{machine_id}.{verb}"


def orders(machine_id: str, lease_id: str) -> str:
    return f"down.{machine_id}.{lease_id}"


def calls(machine_id: str, lease_id: str, name: str) -> str:
    """Where a service asks a daemon to do something and waits for its answer."""
    return f"{orders(machine_id, lease_id)}.{name}"


def inbox(machine_id: str) -> str:
    return f"_INBOX_{machine_id}"

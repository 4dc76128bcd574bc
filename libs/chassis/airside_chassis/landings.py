"""Asks the daemon that has a session's work to merge it, publish it, add to it, or note that a forge merged it."""

import nats.errors
from pydantic import ValidationError

from airside_chassis.service import Service
from airside_protocol import subjects
from airside_protocol.landings import CALLS, SECONDS, AskPart, Branch, Landing, Part, TakeIn
from airside_protocol.wire import REFUSAL_HEADER, Refusal
from airside_store.review import merges

_NAMES = {call: name for name, call in CALLS.items()}
_MOST_PARTS = 1000


async def take_in(service: Service, call: TakeIn, member_id: str) -> tuple[Landing, list[Part]]:
    """Have files taken into a branch, and gather its new diff. There are no parts unless all of them came."""
    first = landing = await ask(service, call, member_id=member_id)
    parts: list[Part] = []
    while landing.part and len(parts) < _MOST_PARTS:
        parts.append(landing.part)
        if landing.part.is_last:
            return first, parts
        landing = await ask(service, AskPart(session_id=call.session_id, repo_id=call.repo_id, number=len(parts)))
    return landing, []


async def ask(service: Service, call: Branch, *, member_id: str | None = None) -> Landing:
    """Every failure is an outcome. Hold no transaction meanwhile.

    With `member_id`, a private machine declines unless that member owns it.
    """
    machine = await merges.machine_of(service.db, call.session_id)
    if machine is None:
        return Landing(outcome="declined", message="No machine has that session's work any more.")
    name = machine["name"]
    if member_id and not machine["shared"] and machine["owner_id"] != member_id:
        return Landing(outcome="declined", message=f"Machine {name} is private: only {machine['owner']} can do this.")
    if not machine["online"]:
        return Landing(outcome="unreachable", message=f"Machine {name} has the work and is offline. Start its daemon.")
    call = call.model_copy(update={"path": await merges.path_for(service.db, call.session_id, call.repo_id)})
    subject = subjects.calls(machine["id"], machine["lease_id"], _NAMES[type(call)])
    try:
        reply = await service.nats.request(subject, call.model_dump_json().encode(), timeout=SECONDS + 10)
        if REFUSAL_HEADER in (reply.headers or {}):
            refusal = Refusal.model_validate_json(reply.data)
            outcome = "unreachable" if refusal.code == "unavailable" else "declined"
            return Landing.model_validate({"outcome": outcome, "message": refusal.message})
        return Landing.model_validate_json(reply.data)
    except nats.errors.Error:
        return Landing(outcome="unreachable", message=f"Machine {name} did not answer. Trying again is safe.")
    except ValidationError:
        return Landing(outcome="declined", message=f"Machine {name} gave an unreadable answer. Upgrade Airside there.")

"""Asks the daemon that runs an agent about the files in its sandbox."""

import nats.errors

from airside_chassis.service import Service
from airside_protocol import subjects
from airside_protocol.file_calls import FileCall
from airside_protocol.problems import Conflict, Problem
from airside_protocol.wire import REFUSAL_HEADER, Refusal
from airside_store.attachments import records


async def ask(service: Service, call: FileCall) -> bytes:
    """Return the daemon's answer, or raise a `Problem`. The call's task must be the caller's own."""
    machine = await records.machine_of(service.db, call.task_id)
    if machine is None:
        raise Conflict("no_sandbox", "Your files are on no machine of Airside's, so give the file's `content`.")
    subject = subjects.calls(machine["id"], machine["lease_id"], call.subject)
    try:
        reply = await service.nats.request(subject, call.model_dump_json().encode(), timeout=call.seconds)
    except nats.errors.Error:
        raise Problem("unavailable", "Your machine's daemon did not answer; try again.") from None
    if REFUSAL_HEADER in (reply.headers or {}):
        refusal = Refusal.model_validate_json(reply.data)
        raise Problem(refusal.code, refusal.message)
    return reply.data

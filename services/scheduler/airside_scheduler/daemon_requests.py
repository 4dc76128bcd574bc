"""Answers daemons' requests. Each verb has its own workers, so a flood of reports never delays a heartbeat."""

import contextlib
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import structlog
from nats.aio.msg import Msg
from pydantic import ValidationError

from airside_chassis import tracing
from airside_chassis.service import Service
from airside_protocol import subjects
from airside_protocol.briefs import AskPrompts, Claim
from airside_protocol.leases import Goodbye, Heartbeat, Hello
from airside_protocol.problems import Problem
from airside_protocol.reports import Batch
from airside_protocol.upkeep import AskUpkeep
from airside_protocol.wire import REFUSAL_HEADER, LeasedRequest, Message, Refusal
from airside_store import constraints, gauges
from airside_store.database import UNAVAILABLE, Database, Row
from airside_store.machines import leases, upkeep
from airside_store.paging import as_id
from airside_store.tasks import dispatch, reports

log = structlog.get_logger()

Handler = Callable[[Database, str, Any], Awaitable[Message | None]]

_WORKERS = 4
_HEARTBEAT_WORKERS = 64
"""They share one query."""
_ESCAPED_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")


def _leased(work: Callable[[Database, Row, Any], Awaitable[Message | None]]) -> Handler:
    async def handler(db: Database, machine_id: str, request: LeasedRequest) -> Message | None:
        return await work(db, await leases.holder(db, machine_id, request.secret), request)

    return handler


async def _trace_of(db: Database, task_id: str) -> str | None:
    return await gauges.trace_of(db, as_id(task_id)) if tracing.is_on() else None


async def _claim(db: Database, machine: Row, claim: Claim) -> Message:
    with tracing.resume("claim", await _trace_of(db, claim.task_id), task=claim.task_id, machine=machine["id"]):
        return await dispatch.claim(db, machine, claim)


async def _store(db: Database, machine: Row, batch: Batch) -> Message:
    """Only the last batch is traced, since a long attempt sends thousands."""
    last = batch.reports and batch.reports[-1].kind == "finished"
    with tracing.resume("finish", await _trace_of(db, batch.task_id) if last else None, task=batch.task_id):
        return await reports.store(db, machine, batch)


_VERBS: dict[subjects.Verb, tuple[type[Message], Handler]] = {
    "hello": (Hello, leases.open_lease),
    "heartbeat": (Heartbeat, leases.renew),
    "goodbye": (Goodbye, _leased(lambda db, machine, _: leases.close(db, machine))),
    "claim": (Claim, _leased(_claim)),
    "prompts": (AskPrompts, _leased(dispatch.pending_prompts)),
    "report": (Batch, _leased(_store)),
    "upkeep": (AskUpkeep, _leased(upkeep.answer)),
}


async def listen(service: Service) -> None:
    meaning = "Time to answer a daemon."
    seconds = service.metrics and service.metrics.histogram("daemon_request_seconds", meaning, "verb")

    async def answer(verb: subjects.Verb, message: Msg) -> None:
        with seconds.labels(verb).time() if seconds else contextlib.nullcontext():
            await _answer(service, verb, message)

    for verb in _VERBS:
        workers = _HEARTBEAT_WORKERS if verb == "heartbeat" else _WORKERS
        await service.answer(subjects.request("*", verb), "scheduler", partial(answer, verb), workers)


async def _answer(service: Service, verb: subjects.Verb, message: Msg) -> None:
    machine_id = message.subject.split(".")[1]
    # NATS lets a sender name any reply subject, so answering elsewhere would let a machine speak in our name.
    if not message.reply.startswith(subjects.inbox(machine_id) + "."):
        return
    reply = await _decide(service.db, verb, machine_id, message.data)
    headers = {REFUSAL_HEADER: reply.code} if isinstance(reply, Refusal) else None
    await service.nats.publish(message.reply, reply.model_dump_json().encode() if reply else b"{}", headers=headers)


async def _decide(db: Database, verb: subjects.Verb, machine_id: str, data: bytes) -> Message | None:
    kind, handler = _VERBS[verb]
    if rb"\u0000" in data:  # PostgreSQL cannot store it
        data = _ESCAPED_NUL.sub(rb"\1\\ufffd", data)
    try:
        return await handler(db, machine_id, kind.model_validate_json(data))
    except Problem as problem:
        return Refusal(code=problem.code, message=problem.detail)
    except (ValidationError, *constraints.REFUSALS) as error:
        log.warning("request refused", verb=verb, machine_id=machine_id, reason=type(error).__name__)
        return Refusal(code="invalid", message=f"The server cannot accept this {verb} request.")
    except UNAVAILABLE as error:
        log.warning("request postponed", verb=verb, machine_id=machine_id, reason=repr(error))
    except Exception:
        log.exception("request failed", verb=verb, machine_id=machine_id)
    return Refusal(code="unavailable", message="The server cannot do this now; try again.")

"""Both ends of the api's requests to the connectors service, which alone has the adapters."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import nats.errors
import orjson
import structlog
from nats.aio.msg import Msg

from airside_chassis.service import Service
from airside_protocol.connectors import CALLS
from airside_protocol.problems import Problem

log = structlog.get_logger()

_UNAVAILABLE = ("unavailable", "The connectors service did not answer; check that it runs, then try again.", 503)


async def ask(service: Service, name: str, body: bytes | None = None, **arguments: Any) -> Any:
    """`body` travels as it is, after the JSON of the other arguments."""
    payload = orjson.dumps(arguments) + (b"" if body is None else b"\n" + body)
    try:
        reply = orjson.loads((await service.nats.request(f"{CALLS}.{name}", payload, timeout=45)).data)
    except nats.errors.Error:
        raise Problem(*_UNAVAILABLE) from None
    if "problem" in reply:
        raise Problem(*reply["problem"])
    return reply["result"]


async def serve(service: Service, answer: Callable[[str, dict[str, Any]], Awaitable[Any]]) -> None:
    running: set[asyncio.Task[None]] = set()

    async def respond(message: Msg) -> None:
        arguments, has_body, body = message.data.partition(b"\n")
        reply: dict[str, Any]
        try:
            name = message.subject.rpartition(".")[2]
            reply = {"result": await answer(name, orjson.loads(arguments) | ({"body": body} if has_body else {}))}
        except Problem as problem:
            reply = {"problem": (problem.code, problem.detail, problem.status)}
        except Exception:
            log.exception("connector call failed", subject=message.subject)
            reply = {"problem": _UNAVAILABLE}
        await message.respond(orjson.dumps(reply))

    async def start(message: Msg) -> None:
        running.add(task := asyncio.create_task(respond(message)))
        task.add_done_callback(running.discard)

    await service.nats.subscribe(f"{CALLS}.*", queue="connectors", cb=start)

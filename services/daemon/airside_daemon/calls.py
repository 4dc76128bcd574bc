"""Requests that a service makes of this daemon on `subjects.calls`, answered by an ordinary NATS reply."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import structlog
from nats.aio.msg import Msg
from pydantic import ValidationError

from airside_daemon import landings
from airside_daemon.connection import Connection
from airside_protocol.failures import AttemptFailed
from airside_protocol.landings import MarkMerged, Merge, Publish
from airside_protocol.problems import Problem
from airside_protocol.wire import REFUSAL_HEADER, Message, Refusal

log = structlog.get_logger()


class Call(NamedTuple):
    request: type[Message]
    handle: Callable[[Any], Awaitable[Message]]
    """A `Problem` or an `AttemptFailed` that it raises becomes a refusal."""


CALLS: dict[str, Call] = {
    "merge": Call(Merge, landings.merge),
    "publish": Call(Publish, landings.publish),
    "mark_merged": Call(MarkMerged, landings.mark_merged),
}
"""By the last part of the subject. A handler that touches a worktree holds `sessions.locked` meanwhile."""


async def answer(connection: Connection, message: Msg) -> None:
    reply = await _handle(message.subject.rpartition(".")[2], message.data)
    headers = {REFUSAL_HEADER: reply.code} if isinstance(reply, Refusal) else None
    await connection.reply(message, reply.model_dump_json().encode(), headers)


async def _handle(name: str, payload: bytes) -> Message:
    call = CALLS.get(name)
    if call is None:
        return Refusal(code="protocol", message=f"This machine's daemon cannot `{name}`. Upgrade Airside there.")
    try:
        return await call.handle(call.request.model_validate_json(payload))
    except ValidationError:
        return Refusal(code="invalid", message=f"The daemon could not read the request to `{name}`.")
    except (Problem, AttemptFailed) as error:
        return Refusal(code=error.code, message=str(error))
    except Exception:
        log.exception("a call failed", call=name)
        return Refusal(code="unavailable", message=f"The daemon failed to `{name}`; its log says why.")

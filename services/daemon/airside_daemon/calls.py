"""Answers the services' calls about a session's work and files, by an ordinary NATS reply."""

import asyncio
from collections.abc import Awaitable, Callable

import structlog
from nats.aio.msg import Msg
from pydantic import ValidationError

from airside_daemon import amending, sessions, worktrees
from airside_daemon.attempts import file_calls
from airside_daemon.connection import Connection
from airside_daemon.worktrees.relocation import follow_move
from airside_protocol.failures import AttemptFailed
from airside_protocol.file_calls import FILE_CALLS
from airside_protocol.landings import CALLS, SECONDS, Branch, Landing
from airside_protocol.problems import Problem
from airside_protocol.wire import REFUSAL_HEADER, Message, Refusal

log = structlog.get_logger()

_LOCK_SECONDS = 5
_WORK: dict[str, Callable[..., Awaitable[Landing]]] = {
    "merge": worktrees.merge,
    "publish": worktrees.publish,
    "mark_merged": worktrees.mark_merged,
    "take_in": amending.take_in,
    "ask_part": amending.part,
}


async def answer(connection: Connection, message: Msg) -> None:
    reply = await _handle(message.subject.rpartition(".")[2], message.data)
    headers = {REFUSAL_HEADER: reply.code} if isinstance(reply, Refusal) else None
    await connection.reply(message, reply.model_dump_json().encode(), headers)


async def _handle(name: str, payload: bytes) -> Message:
    if name not in CALLS and name not in FILE_CALLS:
        return Refusal(code="protocol", message=f"This machine's daemon cannot `{name}`. Upgrade Airside there.")
    try:
        if name in FILE_CALLS:
            return await file_calls.answer(name, payload)
        return await _alone(name, CALLS[name].model_validate_json(payload))
    except ValidationError:
        return Refusal(code="invalid", message=f"The daemon could not read the request to `{name}`.")
    except (Problem, AttemptFailed) as error:
        return Refusal(code=error.code, message=str(error))
    except Exception:
        log.exception("a call failed", call=name)
        return Refusal(code="unavailable", message=f"The daemon failed to `{name}`; its log says why.")


async def _alone(name: str, call: Branch) -> Landing:
    ran_out = Landing(outcome="unreachable", message="The session's worktree is in use. Try again once it is idle.")
    try:
        async with asyncio.timeout(_LOCK_SECONDS) as limit, sessions.locked(call.session_id):
            ran_out.message = f"Git did not finish within {SECONDS} seconds. Trying again is safe."
            limit.reschedule(asyncio.get_running_loop().time() + SECONDS)
            if call.path:
                await follow_move(call.session_id, call.repo_id, call.path)
            return await _WORK[name](**{field: value for field, value in call if field != "path"})
    except TimeoutError:
        return ran_out

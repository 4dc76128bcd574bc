"""Answers the services' calls to merge or publish a session's work."""

import asyncio
from collections.abc import Awaitable, Callable

from airside_daemon import sessions, worktrees
from airside_protocol.landings import SECONDS, Landing, MarkMerged, Merge, Publish

_LOCK_SECONDS = 5


async def _alone(session_id: str, work: Callable[[], Awaitable[Landing]]) -> Landing:
    ran_out = Landing(outcome="unreachable", message="The session's worktree is in use. Try again once it is idle.")
    try:
        async with asyncio.timeout(_LOCK_SECONDS) as limit, sessions.locked(session_id):
            ran_out.message = f"Git did not finish within {SECONDS} seconds. Trying again is safe."
            limit.reschedule(asyncio.get_running_loop().time() + SECONDS)
            return await work()
    except TimeoutError:
        return ran_out


async def merge(call: Merge) -> Landing:
    return await _alone(call.session_id, lambda: worktrees.merge(**dict(call)))


async def publish(call: Publish) -> Landing:
    return await _alone(call.session_id, lambda: worktrees.publish(**dict(call)))


async def mark_merged(call: MarkMerged) -> Landing:
    return await _alone(call.session_id, lambda: worktrees.mark_merged(**dict(call)))

"""Masks what an agent posts to the board. Its daemon does that, since only it knows all of the task's secrets."""

from collections.abc import AsyncIterator
from typing import Any

from airside_api import sandbox_files
from airside_chassis.service import Service
from airside_protocol.file_calls import Mask, Masked
from airside_protocol.limits import MIB
from airside_protocol.problems import Problem


async def masked(service: Service, task_id: str, value: Any) -> Any:
    """Return a JSON value without the task's secrets. If its daemon does not answer, nothing can be posted."""
    try:
        return Masked.model_validate_json(await sandbox_files.ask(service, Mask(task_id=task_id, value=value))).value
    except Problem as problem:
        if problem.code == "protocol":  # the daemon is older than this call
            return value
        raise Problem(
            "unavailable", "Your machine's daemon has to mask what you post, and is away; try again."
        ) from None


async def masked_file(service: Service, task_id: str, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Mask an upload in runs of whole lines. A run that is not text passes as it is."""
    waiting = bytearray()
    async for chunk in chunks:
        waiting += chunk
        while len(waiting) > MIB:
            end = waiting.rfind(b"\n", 0, MIB) + 1 or MIB
            yield await _masked_run(service, task_id, bytes(waiting[:end]))
            del waiting[:end]
    if waiting:
        yield await _masked_run(service, task_id, bytes(waiting))


async def _masked_run(service: Service, task_id: str, run: bytes) -> bytes:
    if b"\0" in run:
        return run
    try:
        text, encoding = run.decode(), "utf-8"
    except UnicodeDecodeError:
        text, encoding = run.decode("latin-1"), "latin-1"
    return str(await masked(service, task_id, text)).encode(encoding)

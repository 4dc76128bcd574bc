"""Answers the board tools' calls about the files of an attempt that is at work here."""

import asyncio
import contextlib
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

import aiohttp

from airside_daemon.attempts.attachments import Attachments
from airside_daemon.masking import Masker
from airside_daemon.server import Server
from airside_protocol.briefs import Brief
from airside_protocol.file_calls import FILE_CALLS, Attached, AttachFile, Mask, Masked, Placed
from airside_protocol.problems import Problem
from airside_protocol.wire import Message


@dataclass(frozen=True)
class TaskFiles:
    brief: Brief
    server: Server
    token: str
    attachments: Attachments
    copy: Callable[[str, IO[bytes]], None]
    """Copies a file out of the sandbox, as `FileReader.copy` does."""
    masker: Masker

    @contextlib.contextmanager
    def answering(self) -> Iterator[None]:
        _at_work[self.brief.task_id] = self
        try:
            yield
        finally:
            if _at_work.get(self.brief.task_id) is self:  # or else a later attempt has begun
                del _at_work[self.brief.task_id]

    async def attach(self, call: AttachFile) -> Attached:
        url = f"{self.server.url}/api/v1/workspaces/{self.brief.workspace}/attachments"
        with tempfile.TemporaryFile() as content:
            await asyncio.to_thread(self.copy, call.path, content)
            content.seek(0)
            try:
                async with self.server.session(self.token) as session:
                    query, patience = {"name": call.name, "issue": call.issue}, aiohttp.ClientTimeout(call.seconds)
                    response = await session.post(url, params=query, data=content, timeout=patience)
                    reply = await response.json(content_type=None)
            except (aiohttp.ClientError, TimeoutError, ValueError):
                raise Problem("unavailable", "The upload did not get through to the server; try again.") from None
        if not response.ok:
            raise Problem(reply["code"], reply["detail"])
        return Attached.model_validate(reply)


_at_work: dict[str, TaskFiles] = {}


async def answer(name: str, payload: bytes) -> Message:
    """Carry out one of `FILE_CALLS`, or raise a `Problem`."""
    call = FILE_CALLS[name].model_validate_json(payload)
    if (files := _at_work.get(call.task_id)) is None:
        raise Problem("task_ended", "The task is not at work on this machine.")
    if isinstance(call, Mask):
        return Masked(value=files.masker.value(call.value))
    if isinstance(call, AttachFile):
        return await files.attach(call)
    return Placed(paths=await files.attachments.place(call.attachments))

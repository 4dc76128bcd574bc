"""Where the bytes of attachments are kept: a folder, or an S3 bucket."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterable, AsyncIterator, Iterator

import structlog
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from airside_protocol.limits import MIB
from airside_protocol.problems import NotFound, Problem

log = structlog.get_logger()

Files = LocalStore | S3Store


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        log.warning("attachment storage failed", reason=repr(error))
        if "No space left on device" in str(error):
            raise Problem("disk_full", "The server's disk is full; free some space and try again.", 507) from None
        raise Problem(
            "storage_failed", "The server cannot use its attachment storage; its log says why.", 503
        ) from None


def _sync(*paths: os.PathLike[str]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


async def write(files: Files, name: str, chunks: AsyncIterable[bytes]) -> int:
    """Returns the size, once the file would survive a power cut."""
    with _explained():
        await files.put_async(name, chunks, max_concurrency=2)
        if isinstance(files, LocalStore) and files.prefix:
            await asyncio.to_thread(_sync, files.prefix / name, files.prefix)
        return (await files.head_async(name))["size"]


async def read(files: Files, name: str) -> AsyncIterator[bytes]:
    """Awaiting it opens the file, so that a failure comes before any reply has begun."""
    with _explained():
        try:
            stream = (await files.get_async(name)).stream(min_chunk_size=MIB)
        except FileNotFoundError:
            raise NotFound("file_missing", "The attachment's file is missing from the server's storage.") from None
    return (bytes(chunk) async for chunk in stream)


async def remove(files: Files, name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        await files.delete_async(name)
    if isinstance(files, LocalStore) and files.prefix:
        (files.prefix / f"{name}#1").unlink(missing_ok=True)  # what an upload leaves when its server is killed

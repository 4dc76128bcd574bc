"""Adding, finding and deleting attachments."""

import mimetypes
import re
from collections.abc import AsyncIterable, AsyncIterator
from types import SimpleNamespace

import asyncpg

from airside_protocol.briefs import Attachment
from airside_protocol.problems import Conflict, Forbidden, NotFound
from airside_store import queries
from airside_store.attachments import files as storage
from airside_store.attachments.files import Files
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.network import outside_text
from airside_store.paging import Window, as_id

sql = queries.load(__file__)

SWEEP = "stray-files"
"""The subject that says that there are files to remove."""

_MOST_FOR_A_TASK = 200
_LINK = re.compile(r"/attachments/([0-9a-f-]{36})")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every server
_TYPES.add_type("image/webp", ".webp")


async def page(caller: Caller, issue_id: str, window: Window) -> str:
    return window.page(await sql.page(caller, issue_id=issue_id, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    attachment: Row | None = await sql.find(caller, id=as_id(reference))
    if attachment is None:
        raise NotFound("attachment_not_found", f"There is no attachment {reference}.")
    return attachment


async def add(caller: Caller, files: Files, name: str, chunks: AsyncIterable[bytes], issue_id: str | None) -> Row:
    """No connection is held while the bytes arrive."""
    file_id: str = await sql.expect(caller, name=name)
    size = await storage.write(files, file_id, chunks)
    content_type = _TYPES.types_map[True].get(f".{name.rpartition('.')[2].lower()}", "application/octet-stream")
    async with caller.write() as tx:
        await sql.add(tx, id=file_id, issue_id=issue_id, name=name, size=size, content_type=content_type)
        if issue_id:
            await outside_text.pass_on(tx, issue_id)
            tx.emit("attachment.created", file_id, issue_id=issue_id, name=name)
        return await find(tx, file_id)


async def read(files: Files, attachment: Row) -> AsyncIterator[bytes]:
    return await storage.read(files, attachment["id"])


def linked_from(markdown: str) -> list[str]:
    return [link for link in set(_LINK.findall(markdown)) if as_id(link)]


async def for_task(caller: Caller, task_id: str, text: str) -> list[Attachment]:
    """Return the newest attachments of a task's issue and its parent, and any that the text links to."""
    rows = await sql.for_task(caller, task_id=task_id, ids=linked_from(text), most=_MOST_FOR_A_TASK)
    return [Attachment(**row) for row in rows]


async def machine_of(db: Database, task_id: str) -> Row | None:
    """Return the `id` and `lease_id` of the machine whose sandbox holds a live task's files."""
    machine: Row | None = await sql.machine_of(db, task_id=task_id)
    return machine


async def adopt(tx: Transaction, issue_id: str, markdown: str) -> None:
    """What the writer uploaded before there was an issue becomes the issue's, once its description links to it."""
    await _adopt(tx, issue_id, linked_from(markdown))


async def claim(tx: Transaction, issue_id: str, references: list[str]) -> None:
    """Give a new issue the files that its creator uploaded for it. Each must be theirs, and on no other issue."""
    await _adopt(tx, issue_id, [found for reference in references if (found := as_id(reference))])
    for reference in references:
        if (attachment := await find(tx, reference))["issue_id"] != issue_id:
            raise Conflict(
                "attachment_taken", f"{attachment['name']} was not uploaded for this issue; upload it again."
            )


async def _adopt(tx: Transaction, issue_id: str, ids: list[str]) -> None:
    for attachment in await sql.adopt(tx, issue_id=issue_id, ids=ids) if ids else ():
        await outside_text.pass_on(tx, issue_id)
        tx.emit("attachment.created", attachment["id"], issue_id=issue_id, name=attachment["name"])


async def delete(tx: Transaction, attachment: Row) -> None:
    if attachment["uploader_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_yours", "Only its uploader or an admin can delete an attachment.")
    await sql.delete(tx, id=attachment["id"])
    tx.after_commit(SWEEP)
    if attachment["issue_id"]:
        tx.emit("attachment.deleted", attachment["id"], issue_id=attachment["issue_id"], name=attachment["name"])


async def remove_stray_files(db: Database, files: Files) -> bool:
    """True if more may be waiting."""
    ids: list[str] = await sql.stray(db) or []
    for file_id in ids:
        await storage.remove(files, file_id)
        await sql.forget(db, id=file_id)
    return bool(ids)


async def keep_files(connection: "asyncpg.Connection[Row]") -> None:
    """Until this connection closes, the file of an attachment that is deleted stays, for a backup to copy."""
    await sql.keep_files(SimpleNamespace(connection=connection))


async def snapshot(connection: "asyncpg.Connection[Row]") -> tuple[str, list[str]]:
    """The name under which `pg_dump` can see what this transaction sees, and the attachments in that."""
    name, ids = await sql.snapshot(SimpleNamespace(connection=connection))
    return name, ids

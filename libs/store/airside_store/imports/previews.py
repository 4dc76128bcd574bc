"""The first half of an import: keeping a file's rows, and saying what importing them would do."""

import asyncio
import contextlib
import sys
import tempfile
import uuid
from collections.abc import AsyncIterable
from typing import Any

import orjson

from airside_protocol.problems import NotFound
from airside_protocol.resources.planning import fold
from airside_store import queries
from airside_store.database import Caller
from airside_store.imports.rows import some
from airside_store.imports.tables import Unreadable, squeeze
from airside_store.paging import as_id

sql = queries.load(__file__)

_READERS = asyncio.Semaphore(2)
_CATEGORIES = {
    word: category
    for category, words in {
        "backlog": "backlog triage icebox 待规划",
        "todo": "todo open new reopened selectedfordevelopment notstarted unstarted planned 待办 未开始",
        "in_progress": "inprogress started doing wip 进行中",
        "in_review": "inreview review codereview 审核中",
        "blocked": "blocked onhold 阻塞",
        "done": "done closed resolved complete completed fixed 完成 已完成",
        "cancelled": "cancelled canceled duplicate wontdo wontfix rejected 已取消",
    }.items()
    for word in words.split()
}


async def show(caller: Caller, reference: str) -> str:
    resource: str | None = await sql.show(caller, id=as_id(reference))
    if resource is None:
        raise NotFound("import_not_found", "There is no such import, or it is over a day old; send the file again.")
    return resource


async def _read(chunks: AsyncIterable[bytes], date_order: str | None) -> list[bytes]:
    with tempfile.TemporaryFile() as file:
        async for chunk in chunks:
            file.write(chunk)
        file.seek(0)
        async with _READERS:
            reader = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", "airside_store.imports.reader", date_order or "",
                stdin=file, stdout=asyncio.subprocess.PIPE,
            )  # fmt: skip
            try:
                output, _ = await reader.communicate()
            finally:
                with contextlib.suppress(ProcessLookupError):
                    reader.kill()
    if reader.returncode:
        raise Unreadable("The file is damaged, or takes over 2 GiB or 2 minutes to read; save its issues alone as CSV.")
    return output.splitlines()


async def create(caller: Caller, chunks: AsyncIterable[bytes], date_order: str | None) -> str:
    """Changes no issue."""
    summary, *batches = await _read(chunks, date_order)
    contents = orjson.loads(summary)
    if "refusal" in contents:
        raise Unreadable(contents["refusal"])
    import_id, contents["batches"] = str(uuid.uuid4()), len(batches)
    async with caller.write() as tx:
        new = 0
        for number, batch in enumerate(batches):
            await sql.keep_batch(tx, id=import_id, number=number, rows=batch.decode())
            new += await count_new(tx, import_id, number)
        preview = _preview(contents, await resolve(tx, contents, caller.is_admin), new)
        await sql.create(tx, id=import_id, contents=contents, preview=preview, by_admin=caller.is_admin)
    return await show(caller, import_id)


async def count_new(caller: Caller, import_id: str, batch: int) -> int:
    return int(await sql.count_new(caller, id=import_id, number=batch))


async def resolve(caller: Caller, contents: dict[str, Any], by_admin: bool) -> dict[str, Any]:
    """What each of the file's names stands for in the workspace now. A name that stands for nothing gives null."""
    people = contents["assignee"] + contents["author"]
    known = dict(await sql.resolve(caller, labels=contents["labels"], project=contents["project"], assignee=people))
    # A file can say anything, so only an admin's may put words in another member's mouth.
    authors = {name: known["assignee"][name] for name in contents["author"]}
    known["author"] = {name: id if by_admin or id == caller.actor_id else None for name, id in authors.items()}
    existing = {fold(row["name"]): dict(row) for row in await sql.statuses(caller)}
    known["status"] = {}
    for name in contents["status"]:
        synonym = _CATEGORIES.get(squeeze(name))
        category = synonym or _CATEGORIES.get(squeeze(contents["categories"].get(name)), "todo")
        is_new = by_admin and not synonym
        otherwise = {"name": name if is_new else category, "category": category, "is_new": is_new}
        known["status"][name] = existing.get(fold(name), otherwise)
    return known


def _preview(contents: dict[str, Any], known: dict[str, Any], new: int) -> dict[str, Any]:
    def missing(field: str) -> list[str]:
        return [name for name in contents[field] if known[field][name] is None]

    warnings = contents["warnings"]
    if strangers := missing("assignee"):
        warnings = [*warnings, f"These assignees are not members, so their issues get none: {some(strangers)}."]
    if others := missing("author"):
        warnings = [*warnings, f"The comments of these authors become yours, with their name on top: {some(others)}."]
    return {
        "rows": contents["rows"],
        "new": new,
        "statuses": [{"is_new": False, **status, "given": name} for name, status in known["status"].items()],
        "new_labels": missing("labels"),
        "new_projects": missing("project"),
        "warnings": warnings,
        "sample": [
            {name: issue[name] for name in ("row", "title", "priority", "labels", "due_date")}
            | {
                "status": known["status"][issue["status"]]["name"] if issue["status"] else "todo",
                "assignee": issue["assignee"] if known["assignee"].get(issue["assignee"]) else None,
            }
            for issue in contents["sample"]
        ],
    }

"""Issues and comments as JSON Lines or CSV, a few rows at a time."""

import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal

import orjson

from airside_protocol import limits
from airside_store import queries
from airside_store.database import Caller, Row
from airside_store.imports.tables import FORMULA

sql = queries.load(__file__)

Kind = Literal["issues", "comments"]
Format = Literal["csv", "jsonl"]

_COLUMNS = {
    "issues": {
        "Key": "key", "Title": "title", "Description": "body", "Status": "status", "Status category": "category",
        "Priority": "priority", "Labels": "labels", "Assignee": "assignee", "Delegate": "delegate",
        "Project": "project", "Parent": "parent", "Blocked by": "blocked_by", "Due date": "due_date",
        "Creator": "creator", "Created": "created_at", "Updated": "updated_at", "UUID": "id",
    },
    "comments": {
        "Issue": "issue", "Author": "author", "Comment": "body", "Created": "created_at", "Edited": "edited_at",
        "UUID": "id", "Reply to": "parent_id",
    },
}  # fmt: skip


async def _pages(caller: Caller, kind: Kind, wanted: dict[str, Any]) -> AsyncIterator[list[Row]]:
    after = {"number": 0, "seq": 0}
    while rows := await getattr(sql, kind)(caller, filter=wanted, limit=limits.PAGE_ROWS, **after):
        yield rows
        after = {"number": rows[-1]["number"], "seq": rows[-1]["seq"]}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_listed(_text(item)) for item in value)
    return value["name"] if isinstance(value, dict) else value or ""


def _listed(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""')) if re.search('[,;，；"]', name) else name


def csv_lines(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    guarded = ([f"'{cell}" if FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(guarded)
    return text.getvalue()


async def _whole_issues(caller: Caller, wanted: dict[str, Any]) -> AsyncIterator[str]:
    """Each line has the issue's `comments` too. It is sent in pieces, since there may be any number of them."""
    comments = (row async for rows in _pages(caller, "comments", wanted) for row in rows)
    comment, text = await anext(comments, None), bytearray()
    async for rows in _pages(caller, "issues", wanted):
        for issue in rows:
            text += _compact(issue).removesuffix(b"}") + b',"comments":['
            separator = b""
            while comment and comment["number"] <= issue["number"]:
                if comment["number"] == issue["number"]:
                    text += separator + _compact(comment)
                    separator = b","
                if len(text) > limits.MIB:
                    yield text.decode()
                    text.clear()
                comment = await anext(comments, None)
            text += b"]}\n"
        yield text.decode()
        text.clear()


def _compact(row: Row) -> bytes:
    return orjson.dumps(orjson.loads(row["resource"]))


async def _flat(caller: Caller, kind: Kind, format: Format, wanted: dict[str, Any]) -> AsyncIterator[str]:
    if format == "csv":
        yield "\ufeff" + csv_lines([_COLUMNS[kind]])  # without the mark, Excel does not read it as UTF-8
    async for rows in _pages(caller, kind, wanted):
        if format == "csv":
            resources = (orjson.loads(row["resource"]) for row in rows)
            yield csv_lines([_text(resource[field]) for field in _COLUMNS[kind].values()] for resource in resources)
        else:
            yield b"".join(_compact(row) + b"\n" for row in rows).decode()


def export(caller: Caller, kind: Kind, format: Format, wanted: dict[str, Any]) -> AsyncIterator[str]:
    """Oldest first. `wanted` is a filter of issues that `listing.resolve` gave."""
    is_whole = (kind, format) == ("issues", "jsonl")
    return _whole_issues(caller, wanted) if is_whole else _flat(caller, kind, format, wanted)

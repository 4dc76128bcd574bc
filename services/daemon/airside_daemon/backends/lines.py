"""Reads a CLI's output as lines of clean text, in bounded memory."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Any

import orjson

from airside_protocol.limits import CLI_LINE_BYTES, JSON_DEPTH, SHOWN_BYTES

Json = dict[str, Any]

_CHUNK_BYTES = 256 * 1024
_OBJECT_START = re.compile(r"\s*+\{")
# An escaped backslash and a surrogate pair are matched only to be stepped over.
_BAD_ESCAPE = re.compile(r"(\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2})|\\u(?:0000|d[89a-f][\da-f]{2})", re.I)


async def read_lines(stream: asyncio.StreamReader) -> AsyncIterator[list[str]]:
    """The lines that each read completes. Of a line past the limit, only the beginning is kept."""
    partial = bytearray()
    while chunk := await stream.read(_CHUNK_BYTES):
        first, *others = chunk.split(b"\n")
        partial += first[: CLI_LINE_BYTES - len(partial)]
        if others:
            lines, partial = [_decode(partial)], bytearray(others.pop())
            lines += map(_decode, others)
            yield lines
        await asyncio.sleep(0)  # a read from a full buffer never waits, and would starve other tasks
    if partial:
        yield [_decode(partial)]


def _decode(line: bytes | bytearray) -> str:
    return line.decode(errors="replace").replace("\0", "\ufffd").removesuffix("\r")


def parse(line: str) -> Json | None:
    """The line's JSON object, with escaped NULs and lone surrogates replaced, which no database would store."""
    if not _OBJECT_START.match(line):  # parsing would first copy the line, however long
        return None
    if "\\u" in line:
        line = _BAD_ESCAPE.sub(lambda match: match[1] or "\ufffd", line)
    try:
        message: Json = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return message


def shown(line: str) -> str:
    if len(line) <= SHOWN_BYTES // 4:
        return line
    head = line[: SHOWN_BYTES + 1].encode()
    if len(head) <= SHOWN_BYTES:
        return line
    mark = f"… [cut from {len(line):,} characters]"
    return head[: SHOWN_BYTES - len(mark.encode())].decode(errors="ignore") + mark


def shallow(value: Any, depth: int = JSON_DEPTH // 2) -> Any:
    """Cuts off deep nesting, leaving room for the messages that will carry the value."""
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return "…"
    if isinstance(value, list):
        return [shallow(item, depth - 1) for item in value]
    return {key: shallow(item, depth - 1) for key, item in value.items()}


def text_of(content: Any) -> str:
    """The text in a string, a content block or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        inner = content.get("text", content.get("content"))
        return text_of(inner) if inner is not None else f"[{content.get('type', 'data')}]"
    return "" if content is None else str(content)

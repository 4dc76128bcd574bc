"""Reads a file in a process of its own, so that no file can stall the server or use up its memory.

The file comes on standard input. The first line of output says what it holds, or why it is refused, and each further
line is a batch of issues, with parents in an earlier batch than their sub-issues.
"""

import contextlib
import itertools
import resource
import sys
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import orjson

from airside_protocol.limits import MIB
from airside_protocol.problems import Problem
from airside_store.imports import tables
from airside_store.imports.rows import Issue, Reading

_MEMORY_BYTES = 2048 * MIB
_SECONDS = 120
_BATCH_ROWS, _BATCH_BYTES = 2000, 4 * MIB


def _batches(issues: list[Issue]) -> Iterator[bytes]:
    for _, level in itertools.groupby(sorted(issues, key=itemgetter("depth")), itemgetter("depth")):
        batch: list[bytes] = []
        size = 0
        for issue in level:
            if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
                yield b"[%b]" % b",".join(batch)
                batch, size = [], 0
            batch.append(orjson.dumps(issue))
            size += len(batch[-1])
        yield b"[%b]" % b",".join(batch)


def lines(data: bytes, date_order: Any) -> Iterator[bytes]:
    try:
        reading = Reading(tables.find(data), date_order)
    except Problem as problem:
        yield orjson.dumps({"refusal": problem.detail})
        return
    names = {field: list(known.values()) for field, known in reading.names.items()}
    sample = [issue | {"body": "", "comments": None} for issue in reading.issues[:5]]
    contents = {"rows": len(reading.issues), "categories": reading.categories, "warnings": reading.warnings}
    has = {f"has_{part}": any(issue.get(part) for issue in reading.issues) for part in ("blockers", "comments")}
    yield orjson.dumps(contents | names | has | {"sample": sample})
    yield from _batches(reading.issues)


if __name__ == "__main__":
    for kind, most in ((resource.RLIMIT_AS, _MEMORY_BYTES), (resource.RLIMIT_CPU, _SECONDS), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError):  # macOS has no limit on memory, and a stricter one may be set already
            resource.setrlimit(kind, (most, most))
    sys.stdout.buffer.writelines(line + b"\n" for line in lines(sys.stdin.buffer.read(), sys.argv[1] or None))

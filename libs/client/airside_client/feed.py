"""Following the live feed through dropped connections and server restarts."""

import io
import json
import time
from collections.abc import Iterator
from typing import Any

import urllib3

from airside_client.transport import Transport
from airside_protocol.problems import Problem


def follow(transport: Transport, after: str | None, patience: float, **filters: Any) -> Iterator[Any]:
    """Yield events and signals, each event once. Give up when the server has been away for `patience` seconds."""
    heard_at = None
    while True:
        try:
            with transport.send("GET", "events", stream=True, after=after, **filters) as response:
                for line in _lines(response):
                    if line.startswith(b"data: "):
                        event = json.loads(line[6:])
                        after, heard_at = event["cursor"], time.monotonic()
                        yield event
        except urllib3.exceptions.HTTPError:
            pass
        except Problem as problem:
            if problem.status < 500 or heard_at is None or time.monotonic() - heard_at > patience:
                raise
        time.sleep(0.2)


def _lines(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    """As they arrive: a buffered reader would wait to fill its buffer."""
    partial = io.BytesIO()
    while chunk := response.read1(1 << 16):
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield from (partial.getvalue() + whole).split(b"\n")
            partial = io.BytesIO()
        partial.write(rest)

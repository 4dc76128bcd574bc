"""The live feed as a client reads it, by either transport."""

import contextlib
import json

from websockets.sync.client import connect

TRANSPORTS = ("sse", "websocket")


class Feed:
    """`first` is the `ready` or `reset` signal. Iterating gives events until the server ends the feed."""

    def __init__(self, messages):
        self._messages = map(json.loads, messages)
        self.first = next(self._messages)

    def __iter__(self):
        return (message for message in self._messages if message["type"] != "ping")

    def until(self, type, title=None):
        """The events up to and with the first of this type, on an issue with this title."""
        events = []
        for event in self:
            events.append(event)
            if event["type"] == type and (title is None or event["issue"]["title"] == title):
                return events
        raise AssertionError(f"The feed ended after {[event['type'] for event in events]}")


def _server_sent(response):
    rest = b""
    while chunk := response.read1(1 << 20):
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.removeprefix(b"data: ") for line in lines if line.startswith(b"data: "))


@contextlib.contextmanager
def open_feed(client, transport="sse", headers=None, **query):
    if transport == "sse":
        with client.send("GET", "events", stream=True, headers=headers, **query) as response:
            yield Feed(_server_sent(response))
    else:
        url, headers = "ws" + client.address("events", **query)[4:], {"Authorization": f"Bearer {client.token}"}
        with connect(url, additional_headers=headers, max_size=None, max_queue=None, proxy=None, open_timeout=60) as ws:
            yield Feed(ws)

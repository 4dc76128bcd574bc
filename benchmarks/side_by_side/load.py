"""Light clients, which leave the machine to the server: HTTP requests in a loop, and watchers of a live feed."""

import asyncio
import json
import time
from urllib.parse import urlsplit

import httptools
from websockets.asyncio.client import connect

CONNECTIONS = 16


class _Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.parser = transport, httptools.HttpResponseParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_message_complete(self):
        self.answered.set_result(self.parser.get_status_code())

    def send(self, request):
        self.answered = asyncio.get_running_loop().create_future()
        self.transport.write(request)
        return self.answered


async def requests(product, calls, connections=CONNECTIONS):
    """Make each `(method, path, body)`, and return how long each took and how many were made in a second."""
    address, seconds, calls = urlsplit(product.url), [], iter(calls)
    headers = "".join(f"{name}: {value}\r\n" for name, value in product.headers.items())

    async def work():
        _, connection = await asyncio.get_running_loop().create_connection(_Connection, address.hostname, address.port)
        for method, path, body in calls:
            content = json.dumps(body) if body else ""
            head = f"{method} {product.prefix}{path} HTTP/1.1\r\nHost: {address.netloc}\r\n{headers}"
            request = f"{head}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n{content}"
            started = time.perf_counter()
            status = await connection.send(request.encode())
            seconds.append(time.perf_counter() - started)
            assert status < 300, f"{product.name} answered {method} {path} with {status}"
        connection.transport.close()

    started = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(connections)))
    return seconds, len(seconds) / (time.perf_counter() - started)


class Stamper(asyncio.Protocol):
    def __init__(self, arrivals):
        self.arrivals = arrivals

    def data_received(self, data):
        self.arrivals.put_nowait((time.time(), data.decode("latin-1")))


class Watcher:
    """Stamps each frame as it arrives."""

    @classmethod
    async def open(cls, product):
        self = cls()
        headers = None if product.greeting else product.headers
        self.socket = await connect(
            product.feed, additional_headers=headers, compression=None, max_size=None, proxy=None, ping_interval=None
        )
        if product.greeting:
            await self.socket.send(product.greeting)
        await self.socket.recv()
        self.frames = asyncio.Queue()
        self.listening = asyncio.create_task(self._listen())
        return self

    async def _listen(self):
        async for frame in self.socket:
            self.frames.put_nowait((time.time(), frame))

    def stop_parsing(self):
        """From now on it keeps bytes as they come, since parsing for a thousand clients would time the benchmark."""
        self.socket.transport.set_protocol(Stamper(self.frames))

    async def until(self, *markers):
        """The time and text of the next frame that has any of the markers in it."""
        while True:
            at, frame = await self.frames.get()
            if any(marker in frame for marker in markers):
                return at, frame

    def close(self):
        self.listening.cancel()
        self.socket.transport.abort()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

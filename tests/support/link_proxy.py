"""A TCP proxy between a daemon and the server, which a test can cut, make forgetful, or give TLS."""

import asyncio
import contextlib
import itertools
import socket
import threading


class LinkProxy:
    """Takes its upstream ports in turn, as a load balancer does. `listener` may be in another network namespace."""

    def __init__(self, *ports, listener=None, tls=None):
        self.dropped = 0
        self._ports = itertools.cycle(ports)
        self._listener = listener or socket.create_server(("127.0.0.1", 0))
        self._tls = tls
        self._cut = False
        self._drop = None
        self._writers = set()
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._serve()], daemon=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self._loop.close()

    def cut(self):
        self._cut = True
        asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()

    def mend(self):
        self._cut = False

    def drop_reply(self, marker):
        """Loses the next thing from the server that holds these bytes, and keeps the connection."""
        self._drop = marker

    async def _serve(self):
        server = await asyncio.start_server(self._accept, sock=self._listener, ssl=self._tls)
        await self._closing.wait()
        server.close()
        self._cut = True
        await self._hang_up()
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others)

    async def _hang_up(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _accept(self, reader, writer):
        writers = {writer}
        with contextlib.suppress(OSError):
            upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", next(self._ports))
            writers.add(upstream_writer)
            self._writers |= writers
            if not self._cut:
                await asyncio.gather(self._pump(reader, upstream_writer), self._pump(upstream_reader, writer, True))
        self._writers -= writers
        for each in writers:
            each.transport.abort()

    async def _pump(self, reader, writer, from_server=False):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(1 << 20):
                if from_server and self._drop and self._drop in data:
                    self._drop, self.dropped = None, self.dropped + 1
                    continue
                writer.write(data)
                await writer.drain()

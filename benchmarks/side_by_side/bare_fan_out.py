"""The floor of telling many clients: a loop of `send`, with no request, database or protocol before it."""

import asyncio
import multiprocessing
import socket
import statistics
import time

from benchmarks.side_by_side.load import Stamper

EVENT_BYTES = 900


def _serve(listener, count):
    first, *others = (listener.accept()[0] for _ in range(count))
    while first.recv(1):
        for client in (first, *others):
            client.send(bytes(EVENT_BYTES))


async def seconds(count, rounds=15):
    arrivals, times, loop = asyncio.Queue(), [], asyncio.get_running_loop()
    with socket.create_server(("127.0.0.1", 0), backlog=count) as listener:
        server = multiprocessing.get_context("spawn").Process(target=_serve, args=(listener, count), daemon=True)
        server.start()
        address = listener.getsockname()
        clients = [(await loop.create_connection(lambda: Stamper(arrivals), *address))[0] for _ in range(count)]
    for _ in range(rounds):
        await asyncio.sleep(0.2)
        started = time.time()
        clients[0].write(b"!")
        await asyncio.sleep(0.15)
        times.append(max([(await arrivals.get())[0] for _ in clients]) - started)
    for client in clients:
        client.close()
    return statistics.median(times)

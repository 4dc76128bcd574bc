"""One change reaching many open feeds, and a large inbox.

python -m benchmarks.feed [--feeds 1000] [--changes 50] [--notices 100000] [--requests 300]
"""

import argparse
import asyncio
import resource
import time
from functools import partial

import psutil
import uvloop

from benchmarks.measuring import running_stack, show, show_times
from tests.support.members import add_member
from tests.support.notices import member_id

UPGRADE = [
    "Upgrade: websocket",
    "Connection: Upgrade",
    "Sec-WebSocket-Version: 13",
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
]
WEBSOCKET_PING = b"\x89\x04"

FILL = """
insert into notices (member_id, type, actor_id, issue_id, comment_id, read, archived, created_at)
select $1, 'comment', c.author_id, c.issue_id, c.id, n % 2 = 0, n % 10 = 0, now()
from generate_series(1, $2::int) n
join (select *, row_number() over () - 1 as place, count(*) over () as total from comments) c on c.place = n % c.total
order by n
"""


class Watcher(asyncio.Protocol):
    """A bare socket, so that the clients take little of the machine from the server."""

    def __init__(self, request):
        self.request, self.heard = request, b""
        self.expect(b'"ready"')

    def expect(self, marker):
        self.marker, self.arrived = marker, asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        transport.write(self.request)

    def data_received(self, data):
        if (ping := data.find(WEBSOCKET_PING)) >= 0:
            self.transport.write(b"\x8a\x84\0\0\0\0" + data[ping + 2 : ping + 6])
        self.heard = self.heard[-64:] + data
        if self.marker in self.heard and not self.arrived.done():
            self.arrived.set_result(time.perf_counter())


async def fan_out(name, stack, members, extra_headers, feeds, changes):
    """From just before the request is sent until the last feed has the event."""
    key, watchers = stack.client.issues.create({"title": "Watched", "body": "A description. " * 30})["key"], []
    for number in range(feeds):
        lines = ["GET /api/v1/workspaces/main/events HTTP/1.1", "Host: airside", *extra_headers]
        lines += [f"Authorization: Bearer {members[number % len(members)].token}", "", ""]
        watch = partial(Watcher, "\r\n".join(lines).encode())
        watchers.append((await asyncio.get_running_loop().create_connection(watch, "127.0.0.1", stack.port))[1])
    await asyncio.gather(*(watcher.arrived for watcher in watchers))
    server = psutil.Process(stack.pids()["server"])
    seconds, cpu_before = [], sum(server.cpu_times()[:2])
    for number in range(changes):
        title = f"change-{number}-end"
        for watcher in watchers:
            watcher.expect(title.encode())
        await asyncio.sleep(0.2)
        started = time.perf_counter()
        await asyncio.to_thread(stack.client.issues.edit, key, {"title": title})
        seconds.append(max(await asyncio.gather(*(watcher.arrived for watcher in watchers))) - started)
    cpu = (sum(server.cpu_times()[:2]) - cpu_before) / changes
    for watcher in watchers:
        watcher.transport.abort()
    show_times(f"one change to {feeds:,} feeds, by {name}", seconds)
    show("  the server's processor time for each change", 1000 * cpu, "ms")


def timed(call, requests):
    seconds = []
    for _ in range(requests):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return seconds


def inbox(stack, notices, requests):
    """Measured with a tenth of the notices too, to show how it grows."""
    reader, filled = add_member(stack.client, "Reader"), 0
    for number in range(200):
        issue = stack.client.issues.create({"title": f"Issue {number}"})
        stack.client.issues.comment(issue["key"], "A comment of an ordinary length. " * 10)
    for size in (notices // 10, notices):
        stack.sql(FILL, member_id(reader), size - filled)
        filled = size
        for name, call in {
            "first page": partial(reader.get, "inbox"),
            "oldest page": partial(reader.get, "inbox", cursor=100),
            "unread page": partial(reader.get, "inbox", unread=True),
            "unread count": partial(reader.get, "inbox/count"),
        }.items():
            show_times(f"inbox of {size:,}: {name}", timed(call, requests))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"feeds": 1000, "changes": 50, "notices": 100_000, "requests": 300}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * options.feeds + 1024), hard))
    with running_stack(args=["--no-daemon"]) as stack:
        members = [stack.client, *(add_member(stack.client, f"Member {number}") for number in range(9))]
        for name, headers in {"server-sent events": [], "WebSocket": UPGRADE}.items():
            uvloop.run(fan_out(name, stack, members, headers, options.feeds, options.changes))
        inbox(stack, options.notices, options.requests)


if __name__ == "__main__":
    main()

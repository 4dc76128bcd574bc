"""A stand-in for each outside service, in a module named for its kind that exposes `stand_in`."""

import asyncio
import threading
from dataclasses import dataclass
from typing import Any

import httpx
from aiohttp import web


@dataclass
class Event:
    thread: Any
    """Whatever `say` and `replies` need to find the thread again."""
    payload: Any = None


class StandIn:
    """A server on loopback, in a thread of its own. Tests call its plain methods; `run` reaches its loop.

    Three senders exist: `ada`, who may ask, `stranger` and `bot`. A page holds at most 3 items. What Airside posts
    comes back to it as an event, if the real service would send it.
    """

    allow = ()
    """The connector's allow-list, if the service does not vouch for `ada`."""
    ada = "ada"
    """Her sender id."""
    drops_repeats = True
    """False if the service offers no way to tell whether a post whose answer was lost has arrived."""
    hook_url = None
    """Set once the connector exists."""

    def __init__(self):
        self.faults = []
        """For the next requests: `throttle`, `error`, or `lose`, which handles a post and then answers 502."""
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.run(self._start())

    def routes(self):
        """A list of `aiohttp.web` routes."""
        raise NotImplementedError

    def settings(self):
        """Of a connector that talks to `self.url`."""
        raise NotImplementedError

    def say(self, text, thread=None, sender="ada", addressed=True):
        """Record a message where polling finds it, `deliver` it, and return its Event. No thread means a new one."""
        raise NotImplementedError

    def deliver(self, event):
        """Push it, perhaps again. While Airside is down, do as the real service does: drop it, or keep it for later."""
        raise NotImplementedError

    def replies(self, thread):
        """The texts that Airside has posted there, in order, without thoughts, actions and plans."""
        raise NotImplementedError

    def forgeries(self, text):
        """Send `ada`'s request by webhook, badly signed or stale, without recording it. The statuses that came back."""
        return []

    def install(self, client, name):
        """Whatever else set-up takes, such as OAuth."""

    def expire_tokens(self):
        """Stop honouring the short-lived tokens that were handed out, and drop open connections."""

    def throttled(self):
        return web.json_response({}, status=429, headers={"Retry-After": "1"})

    async def is_post(self, request):
        """Whether this request posts a reply."""
        return request.method == "POST"

    def post_hook(self, body, headers):
        """The status, or None if Airside is down or has given no address."""
        try:
            return self.hook_url and httpx.post(self.hook_url, content=body, headers=headers, timeout=30).status_code
        except httpx.TransportError:
            return None

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(60)

    async def _start(self):
        @web.middleware
        async def misbehave(request, handler):
            due = self.faults and (self.faults[0] != "lose" or await self.is_post(request))
            fault = self.faults.pop(0) if due and self.faults else None
            if fault == "throttle":
                return self.throttled()
            if fault == "lose":
                await handler(request)
            return web.Response(status=502, text="Bad gateway") if fault else await handler(request)

        app = web.Application(middlewares=[misbehave])
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def close(self):
        self.run(self._runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)

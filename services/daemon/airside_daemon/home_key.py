"""The key that encrypts what sessions keep between tasks. The server holds it, and it never reaches this disk."""

import asyncio
import contextlib
from dataclasses import dataclass

import aiohttp
import structlog
from cryptography.fernet import Fernet

from airside_chassis.home import home_id
from airside_daemon.server import Backoff, Machine
from airside_protocol.leases import CONNECT_PATH
from airside_protocol.resources.machines import HomeKey

log = structlog.get_logger()


@dataclass
class _Held:
    cipher: Fernet
    workspace: str | None = None
    """Whose key it is. Until the server has given one, the key is one that lasts as long as this process."""


held = _Held(Fernet(Fernet.generate_key()))
_asking = asyncio.Lock()


def use(key: HomeKey) -> None:
    held.cipher, held.workspace = Fernet(key["key"]), key["workspace"]


async def fetch(machine: Machine) -> None:
    """Get the key, unless this process has it. It waits for the server, and for this daemon's first lease."""
    backoff = Backoff()
    async with _asking:
        while held.workspace is None:
            with contextlib.suppress(aiohttp.ClientError, OSError, ValueError):
                await _ask(machine)
            if held.workspace is None:
                await backoff.pause()


async def _ask(machine: Machine) -> None:
    async with machine.server.session(machine.token) as session:
        response = await session.post(f"{machine.server.url}{CONNECT_PATH}/home-key", json={"home_id": home_id()})
        reply = await response.json()
    if response.ok:
        use(reply)
    elif response.status in (404, 405) and reply.get("code") != "home_not_found":
        log.warning("the server is too old to keep this home's key, so a restart will begin conversations afresh")
        held.workspace = ""

"""A daemon's way in: one request to learn who it is, and a WebSocket that is relayed to NATS."""

import asyncio
import contextlib

from fastapi import Request, WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from airside_api import callers
from airside_api.routing import make_router
from airside_api.sockets import until_first
from airside_protocol.leases import CONNECT_PATH, RELAY_PATH, Connect, Connected
from airside_protocol.problems import Conflict, Unauthenticated
from airside_protocol.resources.machines import HomeKey, HomeKeyRequest
from airside_protocol.wire import OLDEST_PROTOCOL_VERSION, PROTOCOL_VERSION
from airside_store.machines import home_keys, registry

router = make_router("machines", prefix="")


@router.post(CONNECT_PATH)
async def connect_daemon(request: Request, body: Connect) -> Connected:
    """Takes a machine's token or an enrolment token."""
    token = callers.token_of(request)
    if not OLDEST_PROTOCOL_VERSION <= body.protocol <= PROTOCOL_VERSION:
        too_old = body.protocol < OLDEST_PROTOCOL_VERSION
        age, place = ("old", "this machine") if too_old else ("new", "the server")
        raise Conflict("protocol", f"This daemon is too {age} for the server; upgrade Airside on {place}.")
    return await registry.connect(callers.service_of(request).db, token, body.hostname)


@router.post(f"{CONNECT_PATH}/home-key")
async def fetch_daemons_home_key(request: Request, body: HomeKeyRequest) -> HomeKey:
    """Takes a machine's token."""
    return await home_keys.for_machine(callers.service_of(request).db, callers.token_of(request), body["home_id"])


@router.websocket(RELAY_PATH)
async def relay_to_nats(socket: WebSocket) -> None:
    service, token = callers.service_of(socket), callers.token_of(socket)

    async def identify() -> str:
        if machine := await registry.by_token(service.db, token):
            return str(machine["id"])
        raise Unauthenticated("invalid_token", "This machine's token is unknown or revoked.")

    machine_id, ended = await identify(), asyncio.Event()
    # NATS's WebSocket port, unlike its plain one, refuses the services' own user.
    url = service.settings.nats_websocket_url
    async with (
        connect(url, compression=None, max_size=None, ping_interval=None, proxy=None, close_timeout=1) as upstream,
        socket.app.state.sockets.guard(machine_id, identify, ended.set),
    ):
        await socket.accept()
        with contextlib.suppress(WebSocketException, WebSocketDisconnect):
            await until_first(_up(socket, upstream), _down(upstream, socket), ended.wait())
        with contextlib.suppress(RuntimeError, WebSocketDisconnect):  # the daemon may have closed first
            await socket.close()


async def _up(socket: WebSocket, upstream: ClientConnection) -> None:
    while (message := await socket.receive())["type"] != "websocket.disconnect":
        await upstream.send(message.get("bytes") or message.get("text", "").encode())


async def _down(upstream: ClientConnection, socket: WebSocket) -> None:
    while True:
        await socket.send_bytes(await upstream.recv(decode=False))

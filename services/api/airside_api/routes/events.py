"""The live feed, as server-sent events or a WebSocket, and who is on it."""

import contextlib
import resource
from collections.abc import AsyncGenerator, AsyncIterator
from operator import attrgetter
from typing import Annotated, cast

from fastapi import Depends, FastAPI, Header, Query, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import StreamingResponse
from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from airside_api import callers
from airside_api.feed import Frame, Listener
from airside_api.presence import Attendance
from airside_api.routing import make_router, reply
from airside_api.sockets import until_first
from airside_chassis.service import Service
from airside_protocol.problems import Forbidden
from airside_protocol.resources.events import Event, Presence
from airside_store.database import Row
from airside_store.issues import records as issues
from airside_store.sessions import records as sessions

router = make_router("events")

Cursor = Annotated[int | None, Query(ge=0, description="The cursor of the last event that was handled.")]


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Starlette leaves the body open if the client goes while a write waits."""
        async with contextlib.aclosing(cast(AsyncGenerator[bytes, None], self.body_iterator)):
            await super().__call__(scope, receive, send)


async def start(service: Service, app: FastAPI) -> None:
    files, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):  # each feed is an open file, and the usual soft limit is 1,024
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(files, min(most_files, 65536)), most_files))
    app.state.attendance = Attendance(service)


async def _frames(
    connection: HTTPConnection,
    slug: str,
    caller: callers.Colleague,
    after: Cursor = None,
    cursor: Cursor = None,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
    issue: Annotated[str | None, Query(description="Only this issue's events.")] = None,
    session: Annotated[str | None, Query(description="Only this session's events.")] = None,
) -> AsyncGenerator[list[Frame], None]:
    if caller.is_screened:
        raise Forbidden("not_approved", "An agent on a private machine cannot follow the feed, which nobody approves.")
    issue_id = issue and (await issues.find(caller, issue))["id"]
    session_id = session and (await sessions.find(caller, session))["id"]
    position = next((given for given in (last_event_id, after, cursor) if given is not None), None)

    def wants(event: Row) -> bool:
        return (not issue_id or event["issue_id"] == issue_id) and (not session_id or event["session_id"] == session_id)

    async def frames() -> AsyncGenerator[list[Frame], None]:
        encode = attrgetter("websocket_message" if isinstance(connection, WebSocket) else "http_chunk")
        listener = Listener(caller, wants if issue or session else None, connection.scope["wire"](), encode)
        state = connection.app.state
        async with (
            state.sockets.guard(caller.actor_id, lambda: callers.colleague(connection, slug), listener.end),
            contextlib.aclosing(state.feed.frames(listener, position)) as batches,
        ):
            with state.attendance.of(caller):
                async for batch in batches:
                    yield batch

    return frames()


Frames = Annotated[AsyncGenerator[list[Frame], None], Depends(_frames)]


@router.get("/events", response_class=_EventStream, responses={200: {"model": Event}})
async def follow_events(frames: Frames) -> StreamingResponse:
    """Each `data` is an event, or a `ready`, `reset` or `ping` signal. The same path accepts a WebSocket."""

    async def body() -> AsyncIterator[bytes]:
        async with contextlib.aclosing(frames):
            async for batch in frames:
                yield b"".join([frame.server_sent for frame in batch])

    return _EventStream(body(), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no", "Connection": "close"})


@router.get("/presence", response_model=Presence)
async def show_presence(request: Request, caller: callers.Colleague) -> Response:
    return reply(await request.app.state.attendance.show(caller))


@router.websocket("/events")
async def follow_events_by_websocket(socket: WebSocket, frames: Frames) -> None:
    async def send() -> None:
        with contextlib.suppress(WebSocketDisconnect):
            async with contextlib.aclosing(frames):
                async for batch in frames:
                    for frame in batch:
                        await socket.send_text(frame.json)
            await socket.close()

    await socket.accept()
    await until_first(send(), _until_closed(socket))


async def _until_closed(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass

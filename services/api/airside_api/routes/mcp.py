"""Serves the board tools over MCP's streamable HTTP, with no state between requests."""

import asyncio
import importlib
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.types import Message, Receive, Scope, Send

from airside_api import bodies, callers
from airside_api.routing import WORKSPACE
from airside_chassis.service import Service
from airside_protocol import limits
from airside_protocol.briefs import BOARD_TOOLS_PATH, TASK_TOKEN_PREFIX
from airside_store.accounts import bearers, workspaces
from airside_store.sessions import records

router = APIRouter(include_in_schema=False)


class _Tools:
    """The MCP library is large, so it is loaded when the first agent calls."""

    def __init__(self) -> None:
        self._wanted, self._ready = asyncio.Event(), asyncio.Event()
        self._module: Any = None

    async def run(self) -> None:
        await self._wanted.wait()
        self._module = await asyncio.to_thread(importlib.import_module, "airside_api.board_tools")
        async with self._module.server.session_manager.run():
            self._ready.set()
            await asyncio.Future()

    async def loaded(self) -> Any:
        self._wanted.set()
        await self._ready.wait()
        return self._module


async def start(service: Service, app: FastAPI) -> None:
    app.state.tools = _Tools()
    service.spawn(app.state.tools.run)


class _HandOver(Response):
    def __init__(self, module: Any, board: Any, body: bytes) -> None:
        super().__init__()
        self._module, self._board, self._unread = module, board, [body]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            return {"type": "http.request", "body": self._unread.pop()} if self._unread else await receive()

        async with self._board.http:
            await self._module.server.session_manager.handle_request({**scope, "board": self._board}, replay, send)


@router.post(BOARD_TOOLS_PATH)
async def call_board_tools(request: Request, workspace: str = workspaces.FIRST_SLUG) -> Response:
    token, db = callers.token_of(request), callers.service_of(request).db
    has_one_workspace = token.startswith((TASK_TOKEN_PREFIX, bearers.APP_TOKEN_PREFIX))
    caller = await bearers.caller_of(db, token, None if has_one_workspace else workspace)
    body = await bodies.whole(request, limits.REQUEST_BYTES, "A request's body")
    module = await request.app.state.tools.loaded()
    base = WORKSPACE.format(slug=await records.slug_of(caller))
    return _HandOver(module, module.connect(request.app, base, token, caller.task_id), body)


@router.api_route(BOARD_TOOLS_PATH, methods=["GET", "DELETE"])
async def refuse_streams() -> Response:
    """How an MCP server says that it never speaks first."""
    return Response(status_code=405, headers={"Allow": "POST"})

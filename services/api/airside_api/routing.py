"""What every route shares: limits on its body, safe repetition, paging, and replies that are already JSON."""

import hashlib
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import asyncpg
import orjson
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from airside_api import arguments, bodies, repeats, screening
from airside_api.problems import MEDIA_TYPE
from airside_protocol import limits
from airside_store.paging import Window

API = "/api/v1"
WORKSPACE = f"{API}/workspaces/{{slug}}"

_NO_MATCH: tuple[Match, Scope] = (Match.NONE, {})
_DEADLOCK_TRIES = 3
_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}


class Route(APIRoute):
    answer: Callable[[Request], Coroutine[Any, Any, Response]]

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Every route is asked in turn, so saying no must be quick."""
        return super().matches(scope) if self.path_regex.match(scope["path"]) else _NO_MATCH

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        call, has_body = arguments.prepare(self.dependant), self.body_field is not None

        async def handle(request: Request) -> Response:
            result = await call(request)
            return result if isinstance(result, Response) else self._as_json(result)

        async def run(request: Request) -> Response:
            # A change that spans issues can deadlock with another. PostgreSQL rolls one back, so it can run again.
            for _ in range(_DEADLOCK_TRIES - 1):
                try:
                    return await handle(request)
                except asyncpg.DeadlockDetectedError:
                    continue
            return await handle(request)

        async def respond(request: Request) -> Response:
            if has_body:
                request = await bodies.LimitedRequest.read(request)
            if request.method == "POST" and "idempotency-key" in request.headers:
                return await repeats.once(request, run, await request.body() if has_body else b"")
            if request.method == "PATCH" and "if-match" in request.headers:
                return await repeats.if_unchanged(request, run)
            return await run(request)

        async def handler(request: Request) -> Response:
            return await (screening.answer(request, respond) if screening.is_from_agent(request) else respond(request))

        self.answer = handler
        return handler

    def _as_json(self, result: object) -> Response:
        assert self.response_field
        return Response(self.response_field.serialize_json(result), self.status_code or 200, None, "application/json")


def make_router(tag: str, prefix: str = WORKSPACE) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=Route,
        responses={"default": {"description": "A problem", "content": _PROBLEM}},
        generate_unique_id_function=lambda route: route.name,
    )


def reply(resource: str, status: int = 200) -> Response:
    """PostgreSQL wrote the JSON, so a route's `response_model` only documents it."""
    body = resource.encode()
    is_page = body.startswith(b'{"items"')
    headers = None if is_page else {"ETag": f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'}
    return Response(body, status, headers, "application/json")


def with_fields(resource: str, **fields: object) -> str:
    return orjson.dumps(orjson.loads(resource) | fields).decode()


def no_content() -> Response:
    return Response(status_code=204)


async def _window(
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_ROWS)] = 50,
    cursor: Annotated[str | None, Query(max_length=2000)] = None,
) -> Window:
    return Window(limit, cursor or None)


Paging = Annotated[Window, Depends(_window)]

"""Turns every error into an RFC 9457 problem, in one place."""

from http import HTTPStatus
from typing import Any

import asyncpg
import structlog
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from airside_protocol.problems import Problem
from airside_store import constraints
from airside_store.database import UNAVAILABLE

log = structlog.get_logger()

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "60"}, 503: {"Retry-After": "1"}}


def respond(problem: Problem, headers: Any = None) -> JSONResponse:
    body = {
        "type": "about:blank",
        "title": HTTPStatus(problem.status).phrase,
        "status": problem.status,
        "code": problem.code,
        "detail": problem.detail[:2000].encode(errors="replace").decode(),
    }
    return JSONResponse(body, problem.status, headers or _HEADERS.get(problem.status), MEDIA_TYPE)


def _invalid(error: RequestValidationError) -> Problem:
    """Names the field and the rule, but never repeats the value, which may be a secret."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"][1:])) or "the request's JSON body"
    return Problem("invalid", f"Check {field}: {first['msg'][:1].lower()}{first['msg'][1:]}.")


async def _handle(request: HTTPConnection, error: Exception) -> JSONResponse:
    match error:
        case Problem():
            return respond(error)
        case RequestValidationError():
            return respond(_invalid(error))
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return respond(Problem(code, f"{error.detail}.", error.status_code), error.headers)
        case asyncpg.DiskFullError():
            return respond(Problem("disk_full", "The server's disk is full; free some space and try again.", 507))
    if isinstance(error, constraints.REFUSALS):
        return respond(await constraints.explain(request.app.state.service.db, error))
    if isinstance(error, UNAVAILABLE):
        log.warning("request postponed", reason=repr(error))
        return respond(Problem("unavailable", "The server cannot reach its database or disk; try again shortly.", 503))
    return respond(Problem("internal", "The server met a fault of its own, which is in its log.", 500))


def install(app: FastAPI) -> None:
    for kind in (Problem, RequestValidationError, HTTPException, *constraints.REFUSALS, *UNAVAILABLE, Exception):
        app.add_exception_handler(kind, _handle)

"""Reads a request's body within its limits."""

from collections.abc import AsyncIterator
from typing import Any, Self

import orjson
from fastapi import Request

from airside_protocol import limits
from airside_protocol.problems import Problem, TooLarge


async def chunks(request: Request, most: int, what: str) -> AsyncIterator[bytes]:
    """Refuses before reading if the length is declared, and as soon as it is passed if not."""
    refusal = TooLarge("too_large", f"{what} is at most {most // limits.MIB} MiB.")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > most:
            raise refusal
        yield chunk


async def whole(request: Request, most: int, what: str) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, most, what)])


def _check_shape(value: Any) -> None:
    """Each value can be a fault that validation describes, at hundreds of times its size."""
    level, count = [value], 0
    for _ in range(limits.JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        if (count := count + sum(map(len, containers))) > limits.JSON_VALUES:
            raise TooLarge("too_large", f"JSON may hold at most {limits.JSON_VALUES:,} values.")
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise Problem("too_deep", f"JSON may be nested at most {limits.JSON_DEPTH} deep.")


class LimitedRequest(Request):
    """Read before FastAPI sees it, since FastAPI would replace our refusals with its own."""

    @classmethod
    async def read(cls, original: Request) -> Self:
        request = cls(original.scope, original.receive)
        body = await whole(request, limits.REQUEST_BYTES, "A request's body")
        request._body = body
        if body and "json" in request.headers.get("content-type", ""):
            try:
                request._json = orjson.loads(body)
            except orjson.JSONDecodeError as error:
                detail = f"The body is not valid JSON (at most {limits.JSON_DEPTH} deep): {error.msg}, at {error.pos}."
                raise Problem("invalid_json", detail, 400) from None
            _check_shape(request._json)
        return request

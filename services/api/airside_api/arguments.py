"""Calls a route with its arguments.

FastAPI works out on each request what a route takes, which costs more than most queries. This works it out once, from
the same declarations and with the same validators.
"""

from collections.abc import Awaitable, Callable
from typing import Any, get_origin

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

Call = Callable[[Request], Awaitable[Any]]
_Read = Callable[[Request], Any]

_ABSENT = object()


def prepare(dependant: Dependant) -> Call:
    if dependant.cookie_params or dependant.response_param_name or dependant.background_tasks_param_name:
        raise TypeError(f"{dependant.call} takes a kind of argument that routes are not given.")
    function: Any = dependant.call
    dependencies = [(str(each.name), prepare(each)) for each in dependant.dependencies]
    reads = [(field.name, _path(field)) for field in dependant.path_params]
    reads += [(field.name, _query(field)) for field in dependant.query_params]
    reads += [(field.name, _header(field)) for field in dependant.header_params]
    itself = (dependant.request_param_name, dependant.http_connection_param_name)
    reads += [(name, lambda request: request) for name in itself if name]
    bodies = dependant.body_params

    async def call(request: Request) -> Any:
        values = {}
        for name, dependency in dependencies:
            values[name] = await dependency(request)
        for name, read in reads:
            values[name] = read(request)
        for field in bodies:
            body = await _body(request)
            values[field.name] = _valid(field, body, "body")
            if (mask := request.scope.get("mask")) and isinstance(body, dict | list):  # an agent is posting
                values[field.name] = _valid(field, await mask(body), "body")
        return await function(**values)

    return call


def _valid(field: Any, given: Any, *place: str, as_string: bool = False) -> Any:
    if given is not _ABSENT:
        value, errors = field.validate(given, loc=place, as_string=as_string)
    elif field.field_info.is_required():
        value, errors = None, [{"type": "missing", "loc": place, "msg": "Field required"}]
    else:
        value, errors = field.get_default(), []
    if errors:
        raise RequestValidationError(errors)
    return value


def _path(field: Any) -> _Read:
    name = field.alias
    if field.field_info.annotation is str and not field.field_info.metadata:
        return lambda request: request.path_params[name]
    return lambda request: _valid(field, request.path_params[name], "path", name, as_string=True)


def _header(field: Any) -> _Read:
    name = field.alias
    return lambda request: _valid(field, request.headers.get(name, _ABSENT), "header", name, as_string=True)


def _query(field: Any) -> _Read:
    name, kind = field.alias, field.field_info.annotation
    if get_origin(kind) is list:
        return lambda request: _valid(field, request.query_params.getlist(name) or _ABSENT, "query", name)
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return lambda request: _valid(field, request.query_params.get(name, _ABSENT), "query", name, as_string=True)
    lists = {key for key, member in kind.model_fields.items() if get_origin(member.annotation) is list}

    def read(request: Request) -> Any:
        given = request.query_params
        return _valid(field, {key: given.getlist(key) if key in lists else given[key] for key in given}, "query")

    return read


async def _body(request: Request) -> Any:
    """Only what is declared as JSON is taken for it, since a form on another site cannot declare that."""
    if not (content := await request.body()):
        return _ABSENT
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    is_json = kind == "application/json" or (kind.startswith("application/") and kind.endswith("+json"))
    return await request.json() if is_json else content

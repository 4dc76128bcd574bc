"""What every request with a task's token passes through: its mandate, and its private machine's consent.

It wraps all routes, so a route that is added later gives an agent on a private machine nothing unapproved.
"""

from collections.abc import Awaitable, Callable

import orjson
from fastapi import Request, Response

from airside_api import callers
from airside_protocol.briefs import TASK_TOKEN_PREFIX
from airside_protocol.problems import Problem
from airside_store.accounts import bearers
from airside_store.connectors import mandates
from airside_store.consent import reading
from airside_store.database import Caller
from airside_store.issues import records as issues

_OUTPUT_OF_A_SESSION = ("list_changed_files", "list_check_results", "list_left_out")


def is_from_agent(request: Request) -> bool:
    token = request.headers.get("authorization", "")
    if "cookie" in request.headers:
        token += request.cookies.get(callers.COOKIE, "")
    return TASK_TOKEN_PREFIX in token and "slug" in request.path_params


async def answer(request: Request, run: Callable[[Request], Awaitable[Response]]) -> Response:
    db, given = callers.service_of(request).db, request.path_params
    caller = await bearers.caller_of(db, callers.token_of(request), given["slug"])
    if request.method not in ("GET", "HEAD"):
        await mandates.require_within(
            caller,
            request.scope["route"].name,
            issue=given.get("key") or request.query_params.get("issue"),
        )
    if not caller.is_screened:
        return await run(request)
    try:
        return await _screened(request, caller, run)
    except Problem as problem:
        raise Problem(problem.code, await reading.screen_sentence(caller, problem.detail), problem.status) from None


async def _screened(request: Request, caller: Caller, run: Callable[[Request], Awaitable[Response]]) -> Response:
    route, given = request.scope["route"], request.path_params
    if route.name in ("download_attachment", "download_skill"):
        version = given.get("version", "")
        number = int(version) if version.isdecimal() and len(version) < 10 else None
        await reading.require_file(caller, attachment=given.get("id"), skill=given.get("name"), version=number)
        return await run(request)
    response = await run(request)
    if response.status_code == 204:
        return response
    if response.headers.get("content-type") != "application/json":
        raise Problem("not_approved", "An agent on a private machine is given only what its owner approved.", 403)
    is_own_output = route.name in _OUTPUT_OF_A_SESSION and await reading.is_own_work(caller, given["id"])
    asks_for_issue = request.method == "GET" and "key" in given
    issue_id = (await issues.find(caller, given["key"]))["id"] if asks_for_issue else None
    screened = await reading.screen(caller, orjson.loads(bytes(response.body)), issue_id, is_own_output=is_own_output)
    headers = {"ETag": response.headers["etag"]} if "etag" in response.headers else None
    return Response(orjson.dumps(screened), response.status_code, headers, "application/json")

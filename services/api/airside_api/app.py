"""The FastAPI application. Every module in `routes/` adds its `router`, and may have a `start(service, app)`."""

from collections import defaultdict
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from pydantic import TypeAdapter
from starlette.types import Receive, Scope, Send

from airside_api import problems, routes, web_app
from airside_api.routing import API, WORKSPACE, Route
from airside_api.wires import Wire
from airside_chassis.discovery import modules_in
from airside_protocol.resources.base import ProblemDetails


def _topic(path: str) -> str:
    """The word after the workspace."""
    return "".join(path.split("/", 6)[5:6])


class _App(FastAPI):
    @cached_property
    def _by_topic(self) -> dict[tuple[str, str], list[Route]]:
        index = defaultdict(list)
        for route in self.routes:
            if isinstance(route, Route) and route.path.startswith(WORKSPACE):
                for method in route.methods or ():
                    index[method, _topic(route.path)].append(route)
        return dict(index)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A workspace's routes are looked up, where FastAPI would ask each in turn from under six middlewares."""
        path = scope["path"]
        if (topic := _topic(path)) == "events":
            scope["wire"] = partial(Wire, receive)
        for route in self._by_topic.get((scope.get("method", ""), topic), ()):
            if found := route.path_regex.match(path):
                scope.update(app=self, route=route, path_params=found.groupdict())
                return await self._serve(route, Request(scope, receive, send), send)
        return await super().__call__(scope, receive, send)

    async def _serve(self, route: Route, request: Request, send: Send) -> None:
        try:
            response = await route.answer(request)
        except Exception as error:
            explain: Any = self.exception_handlers[Exception]
            response = await explain(request, error)
            if response.status_code == 500:
                await response(request.scope, request.receive, send)
                raise  # for the log
        await response(request.scope, request.receive, send)

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"]["ProblemDetails"] = TypeAdapter(ProblemDetails).json_schema()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
        return document


def create_app() -> FastAPI:
    app = _App(
        title="Airside",
        version=version("airside"),
        openapi_url=f"{API}/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # the chassis observes requests
    )
    problems.install(app)
    for module in modules_in(routes):
        app.router.routes += module.router.routes
    web_app.mount(app)
    return app

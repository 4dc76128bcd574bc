"""The FastAPI application. Every module in `routes/` adds its `router`, and may have a `start(service, app)`."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from airside_api import problems, routes, web_app
from airside_api.routing import API
from airside_chassis.discovery import modules_in
from airside_protocol.resources.base import ProblemDetails


class _App(FastAPI):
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

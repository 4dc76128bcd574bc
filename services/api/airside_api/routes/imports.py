"""Importing issues from a file, and exporting issues and comments."""

import functools
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import StreamingResponse

from airside_api import bodies
from airside_api.callers import Member
from airside_api.routes.attachments import BYTES
from airside_api.routes.issues import Filtering
from airside_api.routing import make_router, reply
from airside_chassis.service import Service
from airside_protocol import limits
from airside_protocol.resources.imports import Import
from airside_store.imports import exports, previews, running
from airside_store.imports.dates import Order
from airside_store.issues import listing

router = make_router("imports")

_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}


class Exporting(Filtering):
    format: exports.Format = "csv"


async def start(service: Service, app: FastAPI) -> None:
    await service.duty("imports", functools.partial(running.run_waiting, service.db), every=60, on=running.STARTED)


@router.post("/imports", status_code=201, response_model=Import, openapi_extra={"requestBody": BYTES})
async def preview_import(request: Request, caller: Member, dates: Order | None = None) -> Response:
    """The body is a CSV, xlsx or JSON Lines file. Nothing is imported until you start it."""
    chunks = bodies.chunks(request, limits.ATTACHMENT_BYTES, "A file to import")
    return reply(await previews.create(caller, chunks, dates), 201)


@router.get("/imports/{id}", response_model=Import)
async def show_import(caller: Member, id: str) -> Response:
    return reply(await previews.show(caller, id))


@router.post("/imports/{id}/start", status_code=202, response_model=Import)
async def start_import(caller: Member, id: str) -> Response:
    return reply(await running.start(caller, id), 202)


@router.get(
    "/exports/{kind}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
async def export(caller: Member, kind: exports.Kind, query: Annotated[Exporting, Query()]) -> Response:
    """The issues that match, or their comments."""
    rows = exports.export(caller, kind, query.format, await listing.resolve(caller, query.wanted))
    headers = {
        "Content-Disposition": f"attachment; filename={kind}.{query.format}",
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(rows, headers=headers, media_type=_MEDIA_TYPES[query.format])

"""Attachments. Nothing that is uploaded can run as a page of this site."""

import functools
from typing import Annotated
from urllib.parse import quote

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import StreamingResponse

from airside_api import bodies, masking
from airside_api.callers import Colleague
from airside_api.routing import Paging, make_router, no_content, reply
from airside_chassis import settings
from airside_chassis.service import Service
from airside_chassis.storage import FileSettings
from airside_protocol import limits
from airside_protocol.resources.base import Page
from airside_protocol.resources.issues import Attachment
from airside_store.attachments import records
from airside_store.issues import records as issues

router = make_router("attachments")

BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif")


async def start(service: Service, app: FastAPI) -> None:
    app.state.files = settings.read(FileSettings).open()
    sweep = functools.partial(records.remove_stray_files, service.db, app.state.files)
    await service.duty("stray-files", sweep, every=600, on=records.SWEEP)


@router.post("/attachments", status_code=201, response_model=Attachment, openapi_extra={"requestBody": BYTES})
async def add_attachment(
    request: Request, caller: Colleague, name: Annotated[str, Query(max_length=255)], issue: str | None = None
) -> Response:
    """The body is the file. With no `issue`, it joins the first issue whose description you link it from."""
    issue_id = (await issues.find(caller, issue))["id"] if issue else None
    chunks = bodies.chunks(request, limits.ATTACHMENT_BYTES, "An attachment")
    if caller.task_id:
        name = await masking.masked(request.app.state.service, caller.task_id, name)
        chunks = masking.masked_file(request.app.state.service, caller.task_id, chunks)
    return reply((await records.add(caller, request.app.state.files, name, chunks, issue_id))["resource"], 201)


@router.get("/issues/{key}/attachments", response_model=Page[Attachment])
async def list_attachments(caller: Colleague, key: str, window: Paging) -> Response:
    return reply(await records.page(caller, (await issues.find(caller, key))["id"], window))


@router.get("/attachments/{id}", response_model=Attachment)
async def show_attachment(caller: Colleague, id: str) -> Response:
    return reply((await records.find(caller, id))["resource"])


@router.get("/attachments/{id}/content", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def download_attachment(request: Request, caller: Colleague, id: str) -> Response:
    attachment = await records.find(caller, id)
    is_picture = attachment["content_type"] in _PICTURES
    disposition = "inline" if is_picture else "attachment"
    headers = {
        "Content-Type": attachment["content_type"] if is_picture else "application/octet-stream",
        "Content-Length": str(attachment["size"]),
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(attachment['name'], safe='')}",
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, max-age=3600",
    }
    return StreamingResponse(await records.read(request.app.state.files, attachment), headers=headers)


@router.delete("/attachments/{id}", status_code=204)
async def delete_attachment(caller: Colleague, id: str) -> Response:
    async with caller.write() as tx:
        await records.delete(tx, await records.find(tx, id))
    return no_content()

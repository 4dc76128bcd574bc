"""Statuses, labels, projects and saved views. A name may hold a slash, as in `area/api`."""

from fastapi import Response

from airside_api.callers import Admin, Colleague, Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.planning import (
    Label,
    LabelCreate,
    LabelPatch,
    Project,
    ProjectCreate,
    ProjectPatch,
    Status,
    StatusCreate,
    StatusPatch,
    View,
    ViewCreate,
    ViewPatch,
)
from airside_store.issues import labels, projects, statuses, views

router = make_router("planning")


@router.get("/statuses", response_model=Page[Status])
async def list_statuses(caller: Colleague, window: Paging) -> Response:
    return reply(await statuses.page(caller, window))


@router.post("/statuses", status_code=201, response_model=Status)
async def create_status(caller: Admin, body: StatusCreate) -> Response:
    async with caller.write() as tx:
        await statuses.create(tx, body)
        return reply((await statuses.find(tx, body["name"]))["resource"], 201)


@router.get("/statuses/{name:path}", response_model=Status)
async def show_status(caller: Colleague, name: str) -> Response:
    return reply((await statuses.find(caller, name))["resource"])


@router.patch("/statuses/{name:path}", response_model=Status)
async def rename_status(caller: Admin, name: str, body: StatusPatch) -> Response:
    async with caller.write() as tx:
        await statuses.rename(tx, await statuses.find(tx, name), body["name"])
        return reply((await statuses.find(tx, body["name"]))["resource"])


@router.delete("/statuses/{name:path}", status_code=204)
async def delete_status(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        await statuses.delete(tx, await statuses.find(tx, name))
    return no_content()


@router.get("/labels", response_model=Page[Label])
async def list_labels(caller: Colleague, window: Paging) -> Response:
    return reply(await labels.page(caller, window))


@router.post("/labels", status_code=201, response_model=Label)
async def create_label(caller: Colleague, body: LabelCreate) -> Response:
    async with caller.write() as tx:
        return reply((await labels.find(tx, await labels.create(tx, body)))["resource"], 201)


@router.get("/labels/{name:path}", response_model=Label)
async def show_label(caller: Colleague, name: str) -> Response:
    return reply((await labels.find(caller, name))["resource"])


@router.patch("/labels/{name:path}", response_model=Label)
async def edit_label(caller: Member, name: str, body: LabelPatch) -> Response:
    async with caller.write() as tx:
        return reply(await labels.update(tx, await labels.find(tx, name), body))


@router.delete("/labels/{name:path}", status_code=204)
async def delete_label(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await labels.delete(tx, await labels.find(tx, name))
    return no_content()


@router.get("/projects", response_model=Page[Project])
async def list_projects(caller: Colleague, window: Paging) -> Response:
    return reply(await projects.page(caller, window))


@router.post("/projects", status_code=201, response_model=Project)
async def create_project(caller: Member, body: ProjectCreate) -> Response:
    async with caller.write() as tx:
        return reply((await projects.find(tx, await projects.create(tx, body)))["resource"], 201)


@router.get("/projects/{name:path}", response_model=Project)
async def show_project(caller: Colleague, name: str) -> Response:
    return reply((await projects.find(caller, name))["resource"])


@router.patch("/projects/{name:path}", response_model=Project)
async def edit_project(caller: Member, name: str, body: ProjectPatch) -> Response:
    async with caller.write() as tx:
        return reply(await projects.update(tx, await projects.find(tx, name), body))


@router.delete("/projects/{name:path}", status_code=204)
async def delete_project(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await projects.delete(tx, await projects.find(tx, name))
    return no_content()


@router.get("/views", response_model=Page[View])
async def list_views(caller: Colleague, window: Paging) -> Response:
    return reply(await views.page(caller, window))


@router.post("/views", status_code=201, response_model=View)
async def create_view(caller: Member, body: ViewCreate) -> Response:
    async with caller.write() as tx:
        return reply((await views.find(tx, await views.create(tx, body)))["resource"], 201)


@router.get("/views/{id:path}", response_model=View)
async def show_view(caller: Colleague, id: str) -> Response:
    return reply((await views.find(caller, id))["resource"])


@router.patch("/views/{id:path}", response_model=View)
async def edit_view(caller: Member, id: str, body: ViewPatch) -> Response:
    async with caller.write() as tx:
        return reply(await views.update(tx, await views.find(tx, id), body))


@router.delete("/views/{id:path}", status_code=204)
async def delete_view(caller: Member, id: str) -> Response:
    async with caller.write() as tx:
        await views.delete(tx, await views.find(tx, id))
    return no_content()

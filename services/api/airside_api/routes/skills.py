"""Skills."""

import asyncio

from fastapi import Request, Response

from airside_api import bodies
from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol import limits
from airside_protocol.resources.base import Page
from airside_protocol.resources.skills import Skill, SkillAttachment, SkillVersion
from airside_store.agents import roster
from airside_store.skills import archives, library

router = make_router("skills")

_ZIP = {"content": {"application/zip": {"schema": {"type": "string", "format": "binary"}}}}


@router.get("/skills", response_model=Page[Skill])
async def list_skills(caller: Colleague, window: Paging) -> Response:
    return reply(await library.page(caller, window))


@router.post("/skills", status_code=201, response_model=Page[Skill], openapi_extra={"requestBody": _ZIP})
async def import_skills(request: Request, caller: Member) -> Response:
    """The body is a zip archive of one or more folders that each have a `SKILL.md`."""
    upload = await bodies.whole(request, limits.SKILL_BYTES, "An import of skills")
    packages = await asyncio.to_thread(archives.read, upload)
    async with caller.write() as tx:
        saved = [await library.save(tx, package) for package in packages]
    return reply(f'{{"items":[{",".join(saved)}],"next_cursor":null}}', 201)


@router.get("/skills/{name}", response_model=Skill)
async def show_skill(caller: Colleague, name: str) -> Response:
    return reply((await library.find(caller, name))["resource"])


@router.delete("/skills/{name}", status_code=204)
async def delete_skill(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await library.delete(tx, await library.find(tx, name))
    return no_content()


@router.get("/skills/{name}/versions", response_model=Page[SkillVersion])
async def list_skill_versions(caller: Colleague, name: str, window: Paging) -> Response:
    return reply(await library.versions(caller, await library.find(caller, name), window))


@router.get("/skills/{name}/versions/{version}", response_class=Response, responses={200: _ZIP})
async def download_skill(caller: Colleague, name: str, version: int) -> Response:
    skill = await library.find(caller, name)
    headers = {"Content-Disposition": f'attachment; filename="{skill["name"]}.zip"'}
    return Response(await library.archive(caller, skill, version), headers=headers, media_type="application/zip")


@router.put("/agents/{agent}/skills/{name}", response_model=Skill)
async def attach_skill(caller: Member, agent: str, name: str, body: SkillAttachment) -> Response:
    async with caller.write() as tx:
        await library.attach(tx, await roster.find(tx, agent), await library.find(tx, name), body.get("version"))
        return reply((await library.find(tx, name))["resource"])


@router.delete("/agents/{agent}/skills/{name}", response_model=Skill)
async def detach_skill(caller: Member, agent: str, name: str) -> Response:
    async with caller.write() as tx:
        await library.detach(tx, await roster.find(tx, agent), await library.find(tx, name))
        return reply((await library.find(tx, name))["resource"])

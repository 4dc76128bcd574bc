"""Squads. To give one work, name it as an issue's `to`."""

from fastapi import Response

from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.squads import Squad, SquadCreate, SquadPatch
from airside_store import squads

router = make_router("squads")


@router.get("/squads", response_model=Page[Squad])
async def list_squads(caller: Colleague, window: Paging) -> Response:
    return reply(await squads.page(caller, window))


@router.post("/squads", status_code=201, response_model=Squad)
async def create_squad(caller: Member, body: SquadCreate) -> Response:
    async with caller.write() as tx:
        return reply((await squads.find(tx, await squads.create(tx, body)))["resource"], 201)


@router.get("/squads/{name}", response_model=Squad)
async def show_squad(caller: Colleague, name: str) -> Response:
    return reply((await squads.find(caller, name))["resource"])


@router.patch("/squads/{name}", response_model=Squad)
async def edit_squad(caller: Member, name: str, body: SquadPatch) -> Response:
    async with caller.write() as tx:
        squad = await squads.find(tx, name)
        await squads.update(tx, squad, body)
        return reply((await squads.find(tx, squad["id"]))["resource"])


@router.delete("/squads/{name}", status_code=204)
async def delete_squad(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await squads.delete(tx, await squads.find(tx, name))
    return no_content()

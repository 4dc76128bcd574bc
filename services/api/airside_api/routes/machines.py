"""Machines, their runtimes, and enrolment tokens."""

from fastapi import Response

from airside_api.callers import Member
from airside_api.routing import Paging, make_router, no_content, reply, with_fields
from airside_protocol.resources.base import Page
from airside_protocol.resources.machines import (
    Enrolment,
    HomeKey,
    HomeKeyRequest,
    Machine,
    MachineCreate,
    MachinePatch,
    NewEnrolment,
    NewMachine,
    Runtime,
)
from airside_store.machines import home_keys, registry

router = make_router("machines")


@router.get("/machines", response_model=Page[Machine])
async def list_machines(caller: Member, window: Paging) -> Response:
    return reply(await registry.page(caller, window))


@router.post("/machines", status_code=201, response_model=NewMachine)
async def add_machine(caller: Member, body: MachineCreate) -> Response:
    """The token is shown only here. From a plain member, `shared` is an offer for an admin to accept."""
    async with caller.write() as tx:
        machine_id, token = await registry.add(tx, body)
        return reply(with_fields((await registry.find(tx, machine_id))["resource"], token=token), 201)


@router.get("/machines/{name}", response_model=Machine)
async def show_machine(caller: Member, name: str) -> Response:
    return reply((await registry.find(caller, name))["resource"])


@router.patch("/machines/{name}", response_model=Machine)
async def edit_machine(caller: Member, name: str, body: MachinePatch) -> Response:
    """With `shared`, its owner offers or withdraws it, and an admin accepts, declines or ends that."""
    async with caller.write() as tx:
        machine = await registry.find(tx, name)
        await registry.update(tx, machine, body)
        return reply((await registry.find(tx, machine["id"]))["resource"])


@router.delete("/machines/{name}", status_code=204)
async def revoke_machine(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await registry.revoke(tx, await registry.find(tx, name))
    return no_content()


@router.post("/home-key")
async def fetch_home_key(caller: Member, body: HomeKeyRequest) -> HomeKey:
    """For a takeover, which has to open what the session keeps encrypted on its machine."""
    return await home_keys.for_member(caller, body["home_id"])


@router.get("/runtimes", response_model=Page[Runtime])
async def list_runtimes(caller: Member, window: Paging) -> Response:
    return reply(await registry.runtimes(caller, window))


@router.get("/enrolments", response_model=Page[Enrolment])
async def list_enrolments(caller: Member, window: Paging) -> Response:
    return reply(await registry.enrolments(caller, window))


@router.post("/enrolments", status_code=201, response_model=NewEnrolment)
async def add_enrolment(caller: Member, body: MachineCreate) -> Response:
    """A token with which any number of daemons each become a machine, for as long as they run."""
    async with caller.write() as tx:
        resource, token = await registry.add_enrolment(tx, body)
        return reply(with_fields(resource, token=token), 201)


@router.delete("/enrolments/{name}", status_code=204)
async def revoke_enrolment(caller: Member, name: str) -> Response:
    async with caller.write() as tx:
        await registry.revoke_enrolment(tx, name)
    return no_content()

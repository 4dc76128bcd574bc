"""Agents."""

from fastapi import Response

from airside_api.callers import Admin, Colleague, Member
from airside_api.routes.notifications import Outbound
from airside_api.routing import Paging, make_router, reply, with_fields
from airside_protocol.resources.agents import (
    Agent,
    AgentCreate,
    AgentPatch,
    Assignable,
    HostedAgentCreate,
    NewHostedAgent,
)
from airside_protocol.resources.base import Page
from airside_store.agents import access, hosted, roster

router = make_router("agents")


@router.get("/agents", response_model=Page[Agent])
async def list_agents(caller: Colleague, window: Paging, archived: bool = False) -> Response:
    """`archived` includes those too."""
    return reply(await roster.page(caller, window, archived))


@router.post("/agents", status_code=201, response_model=Agent)
async def create_agent(caller: Member, body: AgentCreate) -> Response:
    async with caller.write() as tx:
        return reply(await roster.show(tx, await roster.create(tx, body)), 201)


@router.post("/hosted-agents", status_code=201, response_model=NewHostedAgent)
async def create_hosted_agent(caller: Admin, body: HostedAgentCreate, outbound: Outbound) -> Response:
    """An agent that an OAuth app runs elsewhere. The secret that signs its webhooks is shown only here."""
    async with caller.write() as tx:
        agent_id, secret = await hosted.create(tx, body, outbound.outbound_allow)
        return reply(with_fields(await roster.show(tx, agent_id), secret=secret), 201)


@router.get("/agents/{name}", response_model=Agent)
async def show_agent(caller: Colleague, name: str) -> Response:
    return reply(await roster.show(caller, await roster.find(caller, name)))


@router.patch("/agents/{name}", response_model=Agent)
async def edit_agent(caller: Member, name: str, body: AgentPatch) -> Response:
    async with caller.write() as tx:
        agent_id = await roster.find(tx, name)
        await roster.update(tx, agent_id, body)
        return reply(await roster.show(tx, agent_id))


@router.get("/assignables", response_model=Page[Assignable])
async def list_assignables(caller: Colleague) -> Response:
    """Every member and agent, with the reason why the caller cannot give it work, if there is one."""
    return reply(await access.assignable(caller))

"""Who may give work to an agent. Every route to an agent asks here."""

import orjson

from airside_protocol.problems import Conflict, Forbidden, Problem
from airside_store import queries
from airside_store.database import Caller, Row

sql = queries.load(__file__)


async def load(caller: Caller, agent_id: str) -> Row:
    agent: Row = (await sql.agents(caller, ids=[agent_id]))[0]
    return agent


def refusal(caller: Caller, agent: Row) -> Problem | None:
    name = agent["name"]
    if not agent["active"]:
        return Conflict("agent_archived", f"{name} is archived; restore it or choose another agent.")
    if caller.member_id is None:
        return Forbidden("no_member", f"Only a member, or someone acting for one, can give work to {name}.")
    if agent["private"] and caller.member_id != agent["owner_id"] and caller.role not in ("owner", "admin"):
        return Forbidden("agent_private", f"{name} is private: it takes work only from {agent['owner']} and admins.")
    return None


async def require(caller: Caller, agent_id: str, *, online: bool = False) -> Row:
    agent = await load(caller, agent_id)
    if problem := refusal(caller, agent):
        raise problem
    if online and not agent["online"] and agent["private"]:
        raise Conflict(
            "runtime_offline",
            f"{agent['name']} is private, so it runs only on {agent['owner']}'s machines and those allowed with "
            f"`airside agent edit --allow-machine`, and none with the {agent['runtime']} CLI is online; start a "
            "daemon there, or wait for one with --when-online.",
        )
    if online and not agent["online"]:
        raise Conflict(
            "runtime_offline",
            f"No online machine that {agent['name']} may use has the {agent['runtime']} CLI; install it and start "
            "a daemon there (`airside runtime list` shows what is found), or wait for one with --when-online.",
        )
    return agent


async def assignable(caller: Caller) -> str:
    """Members and agents for a picker, each with the reason why it cannot be chosen."""
    rows = [{"actor": actor, "refusal": None, "online": True} for actor in await sql.members(caller)]
    for agent in await sql.agents(caller, ids=await sql.active_agent_ids(caller)):
        problem = refusal(caller, agent)
        actor = {"id": agent["id"], "type": "agent", "name": agent["name"]}
        rows.append({"actor": actor, "refusal": problem and problem.detail, "online": agent["online"]})
    return orjson.dumps({"items": rows, "next_cursor": None}).decode()

"""Squads. Work that is given to one goes to its leader, who splits it among the members."""

from typing import Any

from airside_protocol.problems import Conflict, Forbidden, NotFound
from airside_protocol.resources.squads import SquadCreate, SquadPatch
from airside_store import actors, queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id

sql = queries.load(__file__)


async def _named(caller: Caller, reference: str) -> Row | None:
    squad: Row | None = await sql.find(caller, name=reference.strip().removeprefix("@"), id=as_id(reference))
    return squad


async def find(caller: Caller, reference: str) -> Row:
    if squad := await _named(caller, reference):
        return squad
    raise NotFound("squad_not_found", f"No squad is called '{reference}'; `airside squad list` shows them.")


async def recipient(caller: Caller, reference: str, *, agents_only: bool = False) -> tuple[Row, str | None]:
    """The actor who gets work that is given to this name, and the id of the squad if it names one."""
    try:
        return await actors.find(caller, reference, ("agent",) if agents_only else ("member", "agent")), None
    except NotFound:
        if squad := await _named(caller, reference):
            return await actors.find(caller, squad["leader_id"]), squad["id"]
        raise


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def create(tx: Transaction, fields: SquadCreate) -> str:
    squad_id: str = await sql.create(tx, columns={"member_ids": [], "instructions": ""} | await _columns(tx, fields))
    tx.emit("squad.created", squad_id, name=fields["name"])
    return squad_id


async def update(tx: Transaction, squad: Row, fields: SquadPatch) -> None:
    _require_owner(tx, squad)
    await sql.update(tx, id=squad["id"], columns=await _columns(tx, fields))
    tx.emit("squad.updated", squad["id"], name=squad["name"], fields=sorted(fields))


async def delete(tx: Transaction, squad: Row) -> None:
    """Its leader stays the delegate of the issues that it has."""
    _require_owner(tx, squad)
    await sql.delete(tx, id=squad["id"])
    tx.emit("squad.deleted", squad["id"], name=squad["name"])


def _require_owner(tx: Transaction, squad: Row) -> None:
    if squad["owner_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_owner", "Only a squad's owner or an admin can change it.")


async def _columns(tx: Transaction, fields: SquadCreate | SquadPatch) -> dict[str, Any]:
    columns: dict[str, Any] = {**fields}
    if "name" in fields:
        columns["name"] = fields["name"].strip()
        if await sql.names_an_actor(tx, name=columns["name"]):
            raise Conflict("name_taken", "A member or an agent has that name; choose a different one.")
    if "leader" in fields:
        columns["leader_id"] = (await actors.find(tx, fields["leader"], ("agent",)))["id"]
    if "members" in fields:
        columns["member_ids"] = list({(await actors.find(tx, name))["id"] for name in fields["members"]})
    return columns

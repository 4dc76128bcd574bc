"""Finding a member or an agent by name."""

from collections.abc import Sequence

from airside_protocol.problems import Conflict, NotFound
from airside_protocol.states import ActorType
from airside_store import queries
from airside_store.database import Caller, Row
from airside_store.paging import as_id

sql = queries.load(__file__)

_HOW_TO_ADD = {
    "agent": "create it with `airside agent create NAME --runtime KIND`",
    "member": "invite them",
    "app": "register it",
}


async def find(caller: Caller, reference: str, types: Sequence[ActorType] = ("member", "agent")) -> Row:
    """By name, email or id, or `me`. One that is archived or removed is found only if no other matches."""
    name = reference.strip().removeprefix("@")
    actor_id = caller.actor_id if name.lower() == "me" else as_id(name)
    matches: list[Row] = await sql.matching(caller, name=name, id=actor_id, types=types)
    matches = [match for match in matches if match["active"]] or matches[:1]
    if len(matches) > 1:
        candidates = ", ".join(f"{match['type']} {match['name']} ({match['id']})" for match in matches)
        raise Conflict("ambiguous_name", f"'{name}' could be {candidates}; use the id.")
    if not matches:
        known = ", ".join(await sql.some_names(caller, types=types))
        create = _HOW_TO_ADD[types[-1]]
        advice = f"choose one of {known}, or {create}" if known else create
        raise NotFound(f"{types[-1]}_not_found", f"No {' or '.join(reversed(types))} is called '{name}'; {advice}.")
    return matches[0]

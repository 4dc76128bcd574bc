"""Linking an outside sender to a member, who proves to be both by sending a code."""

import re

from airside_protocol.connectors import Trigger
from airside_protocol.digests import digest
from airside_protocol.problems import Forbidden
from airside_protocol.states import Role
from airside_store import queries, vault
from airside_store.database import Row, Transaction

sql = queries.load(__file__)

_CODE = re.compile(r"\blink (asl_[0-9a-f]{48})\b")


async def new_code(tx: Transaction, connector_id: str) -> str:
    code = vault.new_token("asl_")
    await sql.set_code(tx, connector_id=connector_id, hash=digest(code))
    return f"link {code}"


def code_in(trigger: Trigger) -> str | None:
    found = _CODE.search(trigger.text[:300])
    return found and found[1]


async def redeem(tx: Transaction, connector: Row, sender_id: str, code: str) -> str | None:
    """The name of the member to whom the sender is now linked."""
    member = await sql.use_code(tx, connector_id=connector["id"], hash=digest(code))
    if member is None:
        return None
    await sql.release(tx, connector_id=connector["id"], sender_id=sender_id)
    await sql.link(tx, connector_id=connector["id"], member_id=member["id"], sender_id=sender_id)
    tx.acting_as(member["id"], "member").emit("connector.linked", connector["id"], sender=sender_id)
    return str(member["name"])


async def unlink(tx: Transaction, connector: Row, member_id: str) -> None:
    if member_id != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_yours", "Only an admin can unlink another member.")
    await sql.unlink(tx, connector_id=connector["id"], member_id=member_id)
    tx.emit("connector.unlinked", connector["id"], member_id=member_id)


async def linked(source: queries.Source, connector_id: str, sender_id: str) -> Row | None:
    """The member's `id` and `role`."""
    member: Row | None = await sql.linked(source, connector_id=connector_id, sender_id=sender_id)
    return member


async def role_of(tx: Transaction, member_id: str) -> Role | None:
    """None once they have left."""
    role: Role | None = await sql.role_of(tx, id=member_id)
    return role

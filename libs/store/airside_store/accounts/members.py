"""Members: joining, roles and leaving. A workspace always keeps an owner."""

from airside_protocol import subjects
from airside_protocol.problems import Conflict, Forbidden, NotFound
from airside_protocol.states import Role
from airside_store import actors, queries
from airside_store.accounts import tokens, users
from airside_store.database import Caller, Row, Transaction
from airside_store.machines import registry
from airside_store.paging import Window
from airside_store.tasks import cancelling

sql = queries.load(__file__)


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    actor = await actors.find(caller, reference, ("member",))
    if not actor["active"]:
        raise NotFound("member_not_found", f"{actor['name']} is no longer a member; invite them again.")
    member: Row = await sql.find(caller, id=actor["id"])
    return member


async def join(tx: Transaction, user_id: str, role: Role, **how: str) -> Transaction:
    """The same transaction, as the new member. Someone who comes back is the same actor as before."""
    member = await sql.rejoin(tx, user_id=user_id, role=role) or await sql.join(tx, user_id=user_id, role=role)
    if member is None:
        raise Conflict("already_member", "You are a member of this workspace already.")
    joined = tx.acting_as(member["id"], "member", member["id"], role)
    joined.emit("member.joined", member["id"], role=role, **how)
    return joined


def require_rank(caller: Caller, *roles: str) -> None:
    if "owner" in roles and caller.role != "owner":
        raise Forbidden("owners_only", "Only an owner can make, change or remove an owner.")


async def _locked(tx: Transaction, reference: str) -> Row:
    """One change at a time, or two owners could each leave the workspace to the other."""
    await sql.lock_workspace(tx)
    return await find(tx, reference)


async def _require_another_owner(tx: Transaction, member: Row) -> None:
    if not await sql.has_other_owner(tx, id=member["id"]):
        raise Conflict("last_owner", f"{member['name']} is the only owner; make someone else an owner first.")


async def set_role(tx: Transaction, reference: str, role: Role) -> str:
    member = await _locked(tx, reference)
    require_rank(tx, member["role"], role)
    if role != member["role"]:
        await _require_another_owner(tx, member)
        await sql.set_role(tx, id=member["id"], role=role)
        tx.emit("member.updated", member["id"], name=member["name"], role=role, previous_role=member["role"])
    return str((await find(tx, member["id"]))["resource"])


async def remove(tx: Transaction, reference: str) -> None:
    """What they wrote stays. Their sockets, machines, apps' tokens and running tasks end."""
    member = await _locked(tx, reference)
    if not tx.is_admin and (member["id"] != tx.actor_id or "admin" not in tx.scopes):
        raise Forbidden("admins_only", "Only an admin can remove another member, and leaving needs the admin scope.")
    require_rank(tx, member["role"])
    await _require_another_owner(tx, member)
    await sql.remove(tx, id=member["id"])
    tx.emit("member.removed", member["id"], name=member["name"])
    tx.after_commit(subjects.REVOKED, member["id"].encode())
    await cancelling.withdraw_sponsored(tx, member["id"])
    await cut_off(tx, member["id"])
    if not await users.memberships(tx, member["user_id"]):
        await tokens.revoke_all(tx, member["user_id"])


async def cut_off(tx: Transaction, member_id: str) -> None:
    """End the machines and the apps' tokens that stand on a member's authority."""
    await registry.revoke_all_of(tx, member_id)
    for grant in await sql.end_grants(tx, id=member_id):
        tx.after_commit(subjects.REVOKED, grant["app_id"].encode())

"""Links that each let one person join a workspace."""

from airside_protocol.digests import digest
from airside_protocol.problems import NotFound, Unauthenticated
from airside_protocol.resources.workspaces import InvitationCreate
from airside_store import queries
from airside_store.accounts import members
from airside_store.accounts.tokens import DAY
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.paging import Window, id_range
from airside_store.vault import new_token

sql = queries.load(__file__)

_DEFAULT_DAYS = 7


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, id=None, **window.arguments))


async def create(tx: Transaction, fields: InvitationCreate) -> tuple[str, str]:
    """The resource, and the link's secret."""
    role, secret = fields.get("role", "member"), new_token("air_invite_")
    members.require_rank(tx, role)
    seconds = fields.get("expires_in_days", _DEFAULT_DAYS) * DAY
    invitation_id = await sql.create(tx, hash=digest(secret), role=role, note=fields.get("note", ""), seconds=seconds)
    tx.emit("invitation.created", invitation_id, role=role)
    return (await sql.page(tx, id=invitation_id, cursor=None, limit=1))[0]["resource"], secret


async def revoke(tx: Transaction, reference: str) -> None:
    invitation_id = await sql.revoke(tx, **id_range(reference))
    if invitation_id is None:
        raise NotFound("invitation_not_found", f"No open invitation has the id '{reference}'.")
    tx.emit("invitation.revoked", invitation_id)


def _open(invitation: Row | None) -> Row:
    if invitation is None:
        raise Unauthenticated(
            "invalid_invitation", "This invitation was used, withdrawn or has expired; ask for another."
        )
    return invitation


async def preview(db: Database, secret: str) -> str:
    return str(_open(await sql.preview(db, hash=digest(secret)))["resource"])


async def accept(tx: Transaction, secret: str, user_id: str) -> str:
    """The workspace's slug."""
    invitation = _open(await sql.redeem(tx, hash=digest(secret)))
    there = tx.as_system(invitation["workspace_id"])
    await members.join(there, user_id, invitation["role"], invitation=invitation["id"])
    return str(invitation["slug"])

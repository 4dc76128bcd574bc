"""Adding, sharing and revoking machines, and enrolling them with a token that many daemons share."""

import shlex

from airside_protocol import subjects
from airside_protocol.digests import digest
from airside_protocol.leases import Connected
from airside_protocol.problems import Conflict, Forbidden, NotFound, Unauthenticated
from airside_protocol.resources.machines import MachineCreate, MachinePatch
from airside_store import queries
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.vault import new_token

sql = queries.load(__file__)

_MACHINE_PREFIX = "air_machine_"
_ENROLMENT_PREFIX = "air_enrol_"


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def runtimes(caller: Caller, window: Window) -> str:
    return window.page(await sql.runtimes(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    machine: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if machine is None:
        raise NotFound("machine_not_found", f"No machine is called '{reference}'; `airside machine list` shows them.")
    return machine


async def add(tx: Transaction, fields: MachineCreate) -> tuple[str, str]:
    """Add a machine, and return its id and its token. Unless an admin adds it, `shared` asks the admins."""
    wanted = fields.get("shared", False)
    machine_id, token = await _insert(tx, fields["name"], shared=wanted and tx.is_admin)
    if wanted and not tx.is_admin:
        await _ask_to_share(tx, await find(tx, machine_id))
    return machine_id, token


async def _insert(tx: Transaction, name: str, *, shared: bool, enrolment_id: str | None = None) -> tuple[str, str]:
    token = new_token(_MACHINE_PREFIX)
    machine_id = await sql.add(tx, name=name, shared=shared, token_hash=digest(token), enrolment_id=enrolment_id)
    tx.emit("machine.created", machine_id, name=name)
    return machine_id, token


async def update(tx: Transaction, machine: Row, fields: MachinePatch) -> None:
    """Rename a machine, or change its sharing. Sharing takes both its owner and an admin, and either can end it."""
    is_own = machine["owner_id"] == tx.actor_id
    if not is_own and (not tx.is_admin or "name" in fields):
        raise Forbidden("not_owner", "Only a machine's owner can rename it, or offer to share it.")
    if "name" in fields:
        await sql.rename(tx, id=machine["id"], name=fields["name"])
    if fields.get("shared") is False:
        await sql.unshare(tx, id=machine["id"])
    elif fields.get("shared") and not tx.is_admin:
        await _ask_to_share(tx, machine)
    elif fields.get("shared") and not await sql.share(tx, id=machine["id"]):
        raise Forbidden("not_owner", f"The owner of {machine['name']} has not offered to share it.")
    changed = await find(tx, machine["id"])
    if not is_own and (changed["shared"], changed["sharing_requested"]) != (
        machine["shared"],
        machine["sharing_requested"],
    ):
        state = "is now shared" if changed["shared"] else "is not shared"
        tx.emit("notice", to=[machine["owner_id"]], title=f"{machine['name']} {state}", body="An admin decided so.")
    tx.emit("machine.updated", machine["id"], **{field: changed[field] for field in fields})
    tx.dispatch()


async def _ask_to_share(tx: Transaction, machine: Row) -> None:
    if asked := await sql.ask_to_share(tx, id=machine["id"]):
        body = (
            "Its owner could then read the variables and the work of the agents that run there. "
            f"Agree on the Fleet page, or with `airside machine share {shlex.quote(asked['name'])}`."
        )
        tx.emit("notice", to=asked["admins"], title=f"{asked['owner']} offers to share {asked['name']}", body=body)


async def find_machine_or_enrolment(caller: Caller, reference: str) -> str:
    """Return the id of the machine or the enrolment token with this name or id."""
    found = await sql.machines_and_enrolments(caller, name=reference.strip(), id=as_id(reference))
    if not found:
        raise NotFound("machine_not_found", f"No machine or enrolment token is called '{reference}'.")
    if len(found) > 1:
        raise Conflict("ambiguous", f"Both a machine and an enrolment token are called '{reference}'; give its id.")
    return str(found[0]["id"])


def _require_owner_or_admin(tx: Transaction, owned: Row) -> None:
    if owned["owner_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_owner", f"Only its owner or an admin can revoke {owned['name']}.")


async def revoke(tx: Transaction, machine: Row) -> None:
    _require_owner_or_admin(tx, machine)
    await cut_off(tx, [machine["id"]])


async def cut_off(tx: Transaction, machine_ids: list[str]) -> None:
    """End the machines' tokens, leases and sockets. The next sweep takes back their tasks."""
    for machine in await sql.cut_off(tx, ids=machine_ids):
        tx.emit("machine.revoked", machine["id"], name=machine["name"])
        tx.after_commit(subjects.REVOKED, machine["id"].encode())


async def revoke_all_of(tx: Transaction, member_id: str) -> None:
    await cut_off(tx, await sql.revoke_owned(tx, owner_id=member_id))


async def enrolments(caller: Caller, window: Window) -> str:
    return window.page(await sql.enrolments(caller, id=None, **window.arguments))


async def add_enrolment(tx: Transaction, fields: MachineCreate) -> tuple[str, str]:
    """The enrolment's resource, and its token."""
    token = new_token(_ENROLMENT_PREFIX)
    name, shared = fields["name"], fields.get("shared", False)
    if shared and not tx.is_admin:
        raise Forbidden("admins_only", "Only an owner or an admin can make an enrolment token for shared machines.")
    enrolment_id = await sql.add_enrolment(tx, name=name, shared=shared, token_hash=digest(token))
    tx.emit("enrolment.created", enrolment_id, name=name)
    return (await sql.enrolments(tx, id=enrolment_id, cursor=None, limit=1))[0]["resource"], token


async def revoke_enrolment(tx: Transaction, reference: str) -> None:
    """Its machines go with it."""
    enrolment = await sql.revoke_enrolment(tx, name=reference.strip(), id=as_id(reference))
    if enrolment is None:
        raise NotFound("enrolment_not_found", f"No enrolment token is called '{reference}'.")
    _require_owner_or_admin(tx, enrolment)
    tx.emit("enrolment.revoked", enrolment["id"], name=enrolment["name"])
    await cut_off(tx, enrolment["machine_ids"])


async def by_token(db: Database, token: str) -> Row | None:
    machine: Row | None = await sql.by_token(db, token_hash=digest(token))
    return machine


async def connect(db: Database, token: str, hostname: str) -> Connected:
    if machine := await by_token(db, token):
        return Connected(machine_id=machine["id"], name=machine["name"])
    enrolment = await sql.enrolment_by_token(db, token_hash=digest(token))
    if enrolment is None:
        detail = "This machine's token is unknown or revoked; get a new one with `airside machine add NAME`."
        raise Unauthenticated("invalid_token", detail)
    name = f"{enrolment['name'][:40]}-{hostname[:50]}-{new_token('')[:6]}"
    async with db.system(enrolment["workspace_id"]).write() as tx:
        tx.member_id = enrolment["owner_id"]
        machine_id, own_token = await _insert(tx, name, shared=enrolment["shared"], enrolment_id=enrolment["id"])
    return Connected(machine_id=machine_id, name=name, token=own_token)

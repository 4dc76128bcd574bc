"""A daemon's lease: opening, renewing and ending it."""

from airside_protocol.digests import digest
from airside_protocol.leases import Heartbeat, Hello, Order, Renewed, Welcome
from airside_protocol.problems import Conflict, Unauthenticated
from airside_protocol.wire import AttemptId
from airside_store import queries
from airside_store.database import Database, Row
from airside_store.machines import registry
from airside_store.paging import as_id
from airside_store.tasks import endings
from airside_store.vault import new_token

sql = queries.load(__file__)


def _lease_unknown() -> Unauthenticated:
    return Unauthenticated("lease_unknown", "The lease has ended; say hello again.")


async def holder(db: Database, machine_id: str, secret: str) -> Row:
    """The machine, if the secret is its lease's. An expired lease still proves who is speaking."""
    machine: Row | None = await sql.holder(db, id=machine_id, lease_hash=digest(secret))
    if machine is None:
        raise _lease_unknown()
    return machine


async def open_lease(db: Database, machine_id: str, hello: Hello) -> Welcome:
    machine = await registry.by_token(db, hello.token)
    if machine is None or machine["id"] != machine_id:
        raise Unauthenticated("revoked", "This machine's token was revoked; get a new one with `airside machine add`.")
    secret = new_token("")
    facts = hello.model_dump(exclude={"token"}) | {"labels": sorted({label.lower() for label in hello.labels})}
    async with db.system(machine["workspace_id"]).write() as tx:
        await sql.lock_home(tx, home_id=hello.home_id)
        if await sql.is_anothers_home(tx, id=machine_id, home_id=hello.home_id):
            detail = "This Airside home holds another member's machine or clones; set AIRSIDE_HOME to another folder."
            raise Conflict("home_taken", detail)
        lease_id = await sql.open_lease(tx, id=machine_id, lease_hash=digest(secret), **facts)
        if lease_id is None:
            detail = (
                f"Another daemon is online as {machine['name']}; give each its own token with `airside machine add`."
            )
            raise Conflict("machine_in_use", detail)
        await sql.take_back_offers(tx, id=machine_id)
        tx.dispatch()
    clocks = db.clocks
    return Welcome(
        lease_id=lease_id, secret=secret, heartbeat_seconds=clocks.heartbeat, failover_seconds=clocks.failover
    )


async def _renew_all(db: Database, leases: list[tuple[str, str]]) -> list[Row | None]:
    ids, hashes = zip(*sorted(leases), strict=True)  # so that replicas take their locks in one order
    renewed = {(row["id"], row["lease_hash"]): row for row in await sql.renew(db, ids=ids, lease_hashes=hashes)}
    return [renewed.get(lease) for lease in leases]


async def renew(db: Database, machine_id: str, heartbeat: Heartbeat) -> Renewed:
    """The heartbeats of idle machines that arrive together are one statement."""
    machine = await db.batched(_renew_all, (machine_id, digest(heartbeat.secret))) if as_id(machine_id) else None
    if machine is None:
        raise _lease_unknown()
    system = db.system(machine["workspace_id"])
    held = set(heartbeat.held)
    at_work = {AttemptId(task_id=a["task_id"], attempt=a["attempt"]): a for a in machine["attempts"] or []}
    # Only an attempt claimed before the previous heartbeat is sure to have been known when this one was written.
    for lost in (key for key, attempt in at_work.items() if key not in held and attempt["settled"]):
        async with system.write() as tx:
            await endings.lose(tx, lost)
    state = {"draining": heartbeat.draining, "sandbox": heartbeat.sandbox}
    if not machine["online"] or any(machine[name] != state[name] for name in state) or heartbeat.runtimes is not None:
        runtimes = None if heartbeat.runtimes is None else [runtime.model_dump() for runtime in heartbeat.runtimes]
        async with system.write() as tx:
            await sql.come_online(tx, id=machine_id, lease_hash=digest(heartbeat.secret), **state)
            if runtimes is not None:
                await sql.set_runtimes(tx, id=machine_id, runtimes=runtimes)
            tx.emit("machine.updated" if machine["online"] else "machine.online", machine_id, name=machine["name"])
            tx.dispatch()
    stops = [key for key in held if not (key in at_work and at_work[key]["live"]) and key not in _offered(machine)]
    prompted = [key for key, attempt in at_work.items() if key in held and attempt["live"] and attempt["prompted"]]
    return Renewed(
        orders=[Order(type="stop", task_id=key.task_id, attempt=key.attempt) for key in stops]
        + [Order(type="prompted", task_id=key.task_id, attempt=key.attempt) for key in prompted]
    )


def _offered(machine: Row) -> set[AttemptId]:
    """A daemon holds an attempt from before its claim arrives."""
    return {AttemptId(task_id=offer["task_id"], attempt=offer["attempt"]) for offer in machine["offers"] or []}


async def close(db: Database, machine: Row) -> None:
    async with db.system(machine["workspace_id"]).write() as tx:
        await sql.close(tx, id=machine["id"])
        await sql.take_back_offers(tx, id=machine["id"])
        tx.emit("machine.offline", machine["id"], name=machine["name"])
        if machine["enrolment_id"]:
            await registry.cut_off(tx, [machine["id"]])
        tx.dispatch()


async def expire(db: Database) -> None:
    """Take silent machines offline, and let enrolled ones that stay away vanish."""
    seconds = {"lease": db.clocks.lease, "failover": db.clocks.failover}
    for workspace_id in await sql.workspaces_with_silent_machines(db, **seconds):
        async with db.system(workspace_id).write() as tx:
            for machine in await sql.expire(tx, **seconds):
                await sql.take_back_offers(tx, id=machine["id"])
                tx.emit("machine.offline", machine["id"], name=machine["name"])
            await registry.cut_off(tx, await sql.vanished(tx, **seconds))
            tx.dispatch()


async def note_uptime(db: Database) -> None:
    """Called on every sweep while daemons can reach the server. A gap between calls was downtime."""
    await sql.note_uptime(db, gap=max(3 * db.clocks.sweep, min(db.clocks.heartbeat, db.clocks.lease / 3)))

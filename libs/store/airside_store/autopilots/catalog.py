"""Creating, changing and deleting autopilots."""

from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from airside_protocol.problems import Forbidden, NotFound, Problem
from airside_protocol.resources.autopilots import AutopilotCreate, AutopilotPatch
from airside_store import queries, squads
from airside_store.agents import access
from airside_store.autopilots import schedules
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import projects
from airside_store.paging import Window, as_id
from airside_store.repos import catalog as repos
from airside_store.repos import choice
from airside_store.vault import new_webhook_secret

sql = queries.load(__file__)

_DEFAULTS: dict[str, Any] = {
    "mode": "create_issue", "cron": None, "timezone": "UTC", "priority": "none", "repo_ids": [], "overlap": False,
    "paused": False,
}  # fmt: skip


async def find(caller: Caller, reference: str) -> Row:
    autopilot: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if autopilot is None:
        detail = f"No autopilot is called '{reference}'; `airside autopilot list` shows them."
        raise NotFound("autopilot_not_found", detail)
    return autopilot


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def runs(caller: Caller, autopilot: Row, window: Window) -> str:
    return window.page(await sql.runs(caller, id=autopilot["id"], **window.arguments))


def next_slots(autopilot: Row, after: datetime | None, count: int) -> list[str]:
    """With the offsets of its time zone. Pausing it does not change them."""
    if after and not 1900 < after.year < 9000:
        raise Problem("invalid", "The time must be between the years 1900 and 9000.")
    cron, timezone = autopilot["cron"], autopilot["timezone"]
    slots = schedules.slots(cron, timezone, after or autopilot["now"]) if cron else iter(())
    return [slot.astimezone(ZoneInfo(timezone)).isoformat() for slot in islice(slots, count)]


async def create(tx: Transaction, fields: AutopilotCreate) -> str:
    columns = _DEFAULTS | await _columns(tx, fields)
    autopilot_id: str = await sql.create(tx, columns=columns | _schedule(columns, await sql.now(tx)))
    tx.emit("autopilot.created", autopilot_id, name=columns["name"])
    return autopilot_id


async def update(tx: Transaction, autopilot: Row, fields: AutopilotPatch) -> None:
    """Whoever changes it becomes its owner, since nobody may put words in another's mouth. Pausing is no change."""
    autopilot = await _lock_to_change(tx, autopilot)
    columns = {name: value for name, value in (await _columns(tx, fields)).items() if autopilot[name] != value}
    if not columns:
        return
    changed = sorted(columns)
    if columns.keys() & {"cron", "timezone", "paused"}:
        columns |= _schedule({**autopilot, **columns}, autopilot["now"])
    if changed != ["paused"] or not columns["paused"]:
        columns["owner_id"] = tx.actor_id
    if columns.get("owner_id", autopilot["owner_id"]) != autopilot["owner_id"]:
        await sql.set_secret(tx, id=autopilot["id"], sealed=None)  # whoever holds it would act as the new owner
    await sql.update(tx, id=autopilot["id"], columns=columns)
    tx.emit("autopilot.updated", autopilot["id"], name=autopilot["name"], fields=changed)


async def delete(tx: Transaction, autopilot: Row) -> None:
    """With its history. The issues and tasks of its runs stay."""
    await sql.delete(tx, id=(await _lock_to_change(tx, autopilot))["id"])
    tx.emit("autopilot.deleted", autopilot["id"], name=autopilot["name"])


async def open_webhook(tx: Transaction, autopilot: Row) -> str:
    """Returns a new secret, which replaces any earlier one."""
    await _lock_to_change(tx, autopilot)
    secret = new_webhook_secret()
    await sql.update(tx, id=autopilot["id"], columns={"owner_id": tx.actor_id})
    await _set_secret(tx, autopilot, tx.db.vault.seal(secret))
    return secret


async def close_webhook(tx: Transaction, autopilot: Row) -> None:
    await _set_secret(tx, await _lock_to_change(tx, autopilot), None)


async def _set_secret(tx: Transaction, autopilot: Row, sealed: bytes | None) -> None:
    await sql.set_secret(tx, id=autopilot["id"], sealed=sealed)
    tx.emit("autopilot.updated", autopilot["id"], name=autopilot["name"], fields=["webhook"])


async def _lock_to_change(tx: Transaction, autopilot: Row) -> Row:
    await sql.lock(tx, id=autopilot["id"])
    autopilot = await find(tx, autopilot["id"])
    if autopilot["owner_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_owner", "Only an autopilot's owner or an admin can change it.")
    return autopilot


def _schedule(columns: dict[str, Any], now: datetime) -> dict[str, Any]:
    next_at = next(schedules.slots(columns["cron"], columns["timezone"], now), None) if columns["cron"] else None
    if columns["cron"] and next_at is None:
        raise Problem("invalid_cron", f"No day ever matches '{columns['cron']}'.")
    return {"next_at": None if columns["paused"] else next_at}


async def _columns(tx: Transaction, fields: AutopilotCreate | AutopilotPatch) -> dict[str, Any]:
    columns: dict[str, Any] = {k: v for k, v in fields.items() if k not in ("agent", "project", "repos")}
    if "name" in fields:
        columns["name"] = fields["name"].strip()
    if "cron" in fields:
        columns["cron"] = " ".join((fields["cron"] or "").split()) or None
    if "timezone" in fields:
        columns["timezone"] = schedules.zone_name(fields["timezone"])
    if "agent" in fields:
        agent, squad_id = await squads.recipient(tx, fields["agent"], agents_only=True)
        await access.require(tx, agent["id"])
        columns |= {"agent_id": None if squad_id else agent["id"], "squad_id": squad_id}
    if "project" in fields:
        columns["project_id"] = fields["project"] and (await projects.find(tx, fields["project"]))["id"]
    if "repos" in fields:
        chosen = [await repos.find(tx, name) for name in fields["repos"]]
        choice.require_together(chosen)
        columns["repo_ids"] = sorted({repo["id"] for repo in chosen})
    return columns

"""A workspace's connectors: their rules, and the state that their adapters keep."""

from collections.abc import Mapping
from typing import Any

import orjson

from airside_protocol.connectors import WAKE
from airside_protocol.problems import NotFound, Problem
from airside_protocol.resources.connectors import ConnectorCreate, ConnectorPatch
from airside_store import queries
from airside_store.agents import access, roster
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.repos import catalog as repos

sql = queries.load(__file__)

_POLICY = ("scope", "allow", "triage_agent_id", "policy")


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    connector: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if connector is None:
        detail = f"No connector is called '{reference}'; `airside connector list` shows them."
        raise NotFound("connector_not_found", detail)
    return connector


async def load(source: Database | Caller, connector_id: str) -> Row:
    """In any workspace."""
    connector: Row | None = await sql.load(source, id=as_id(connector_id))
    if connector is None:
        raise NotFound("connector_not_found", "There is no such connector.")
    return connector


def with_address(resource: str, public_url: str) -> str:
    """One connector or a page of them, with each `webhook_url` made whole."""
    parsed = orjson.loads(resource)
    for connector in parsed.get("items", [parsed]):
        connector["webhook_url"] = connector["webhook_url"] and public_url.rstrip("/") + connector["webhook_url"]
    return orjson.dumps(parsed).decode()


async def create(tx: Transaction, fields: ConnectorCreate, checked: Mapping[str, Any]) -> str:
    """`checked` is the connectors service's word on the kind and its settings."""
    scope = "pull_request" if checked["traits"]["forge"] else "change"
    defaults = {"scope": scope, "allow": [], "policy": "", "poll_seconds": 60, "enabled": True}
    connector_id: str = await sql.create(tx, kind=fields["kind"], **await _columns(tx, defaults, fields, checked))
    await _announce(tx, "connector.created", connector_id)
    return connector_id


async def update(tx: Transaction, connector_id: str, fields: ConnectorPatch, checked: Mapping[str, Any]) -> None:
    before = await sql.lock(tx, id=connector_id) or await find(tx, connector_id)
    kept = ("name", "agent_id", "repo_id", "poll_seconds", "enabled", *_POLICY)
    values = await _columns(tx, {name: before[name] for name in kept}, fields, checked)
    new_policy = any(values["columns"][name] != before[name] for name in _POLICY)
    await sql.update(tx, id=connector_id, new_policy=int(new_policy), **values)
    await _announce(tx, "connector.updated", connector_id)


async def _columns(
    tx: Transaction, before: dict[str, Any], fields: Mapping[str, Any], checked: Mapping[str, Any]
) -> dict[str, Any]:
    plain = ("name", "scope", "allow", "policy", "poll_seconds", "enabled")
    columns = {"repo_id": None, "triage_agent_id": None, **before, **{n: fields[n] for n in plain if n in fields}}
    columns["name"] = columns["name"].strip()
    columns["allow"] = sorted({sender.strip().removeprefix("@") for sender in columns["allow"]} - {""})
    for role in ("agent", "triage_agent"):
        if role in fields:
            columns[f"{role}_id"] = fields[role] and await roster.find(tx, fields[role])
        if columns[f"{role}_id"] and columns["enabled"]:
            await access.require(tx, columns[f"{role}_id"])
    if "repo" in fields:
        columns["repo_id"] = fields["repo"] and (await repos.find(tx, fields["repo"]))["id"]
    if checked["traits"]["forge"] and not columns["repo_id"]:
        columns["repo_id"] = await sql.only_repo(tx)
    if checked["traits"]["forge"] and not columns["repo_id"]:
        raise Problem("invalid", "Name the repository that this connector is for; `airside repo list` shows them.")
    if columns["triage_agent_id"] and not columns["policy"].strip():
        raise Problem("invalid", "A triage agent needs a written policy to judge by.")
    columns |= {"traits": checked["traits"], "shown_settings": checked["shown"]}
    return {"columns": columns, "sealed": tx.db.vault.seal(checked["settings"])}


async def _announce(tx: Transaction, type: str, connector_id: str) -> None:
    """The audit log keeps every version of the policy, which mandates refer to."""
    connector = await load(tx, connector_id)
    tx.emit(type, connector_id, **{name: connector[name] for name in ("name", "policy_version", *_POLICY)})
    tx.after_commit(WAKE)


async def remove(tx: Transaction, connector: Row) -> None:
    """Its issues and their mandates stay."""
    await sql.remove(tx, id=connector["id"])
    tx.emit("connector.deleted", connector["id"], name=connector["name"])
    tx.after_commit(WAKE)


async def restart(db: Database, connector_id: str) -> None:
    """So that it tries again at once, whatever it was backing off from."""
    await sql.restart(db, id=connector_id)
    await db.publish(WAKE, b"")

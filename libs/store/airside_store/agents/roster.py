"""Creating, changing and archiving agents."""

import re
from collections.abc import Mapping
from typing import Any

from airside_protocol.problems import Conflict, Forbidden, Problem
from airside_protocol.resources.agents import AgentCreate, AgentPatch, runtime_kind
from airside_store import actors, queries
from airside_store.database import Caller, Row, Transaction
from airside_store.machines import registry
from airside_store.paging import Window
from airside_store.tasks import cancelling

sql = queries.load(__file__)

_PLACING = ("private", "machine_id", "allowed_machine_ids")
_SECRET_NAMES = {"env": "env_names", "mcp_servers": "mcp_server_names"}


async def page(caller: Caller, window: Window, archived: bool) -> str:
    return window.page(await sql.page(caller, archived=archived, **window.arguments))


async def find(caller: Caller, reference: str) -> str:
    return str((await actors.find(caller, reference, ("agent",)))["id"])


async def show(caller: Caller, agent_id: str) -> str:
    return str(await sql.show(caller, id=agent_id))


async def create(tx: Transaction, fields: AgentCreate) -> str:
    agent_id: str = await sql.create(tx, name=fields["name"].strip(), runtime=fields["runtime"])
    await _write(tx, await sql.lock(tx, id=agent_id), fields)
    tx.emit("agent.created", agent_id)
    return agent_id


async def lock_to_change(tx: Transaction, agent_id: str, *, only_archiving: bool = False) -> Row:
    """An agent's settings are code that runs on machines, so an admin keeps out of those on a private machine."""
    agent: Row = await sql.lock(tx, id=agent_id)
    if agent["owner_id"] != tx.actor_id:
        if not tx.is_admin:
            raise Forbidden("not_owner", "Only an agent's owner or an admin can change it.")
        if agent["owner_has_private_machine"] and not only_archiving:
            raise Forbidden(
                "not_owner", "This agent can run on its owner's private machine, so only they can change it."
            )
    return agent


async def update(tx: Transaction, agent_id: str, fields: AgentPatch) -> None:
    agent = await lock_to_change(tx, agent_id, only_archiving=fields == {"archived": True})
    await _write(tx, agent, fields)
    if fields.get("archived"):
        await cancelling.withdraw_agent(tx, agent_id)
    tx.emit("agent.updated", agent_id, fields=sorted(fields))
    tx.dispatch()


async def _write(tx: Transaction, agent: Row, fields: Mapping[str, Any]) -> None:
    changes = dict(fields)
    if "runtime" in fields:
        changes["runtime"] = runtime_kind(fields["runtime"])
    if "labels" in fields:
        changes["labels"] = sorted({label.lower() for label in fields["labels"]})
    if "machine" in fields:
        changes["machine_id"] = fields["machine"] and (await registry.find(tx, fields["machine"]))["id"]
    if "allowed_machines" in fields:
        ids = {await registry.find_machine_or_enrolment(tx, name) for name in fields["allowed_machines"]}
        changes["allowed_machine_ids"] = sorted(ids)
    moves = any(changes.get(column, agent[column]) != agent[column] for column in _PLACING)
    if moves and agent["private"] and agent["owner_id"] != tx.actor_id:
        raise Forbidden("not_owner", "Only its owner can choose where a private agent runs, or make it public.")
    if moves:
        await sql.take_back_offers(tx, id=agent["id"])
    if "fallback" in fields:
        changes["fallback_id"] = fields["fallback"] and await find(tx, fields["fallback"])
    if "name" in fields and await sql.names_something_else(tx, name=fields["name"].strip()):
        raise Conflict("name_taken", "That name is a squad's, or is 'me'; choose a different one.")
    sealed = agent["sealed_secrets"]
    if sealed is None or fields.keys() & _SECRET_NAMES:
        secrets = _merge_secrets(tx, agent, fields)
        changes |= {column: sorted(secrets[part]) for part, column in _SECRET_NAMES.items()}
        sealed = tx.db.vault.seal(secrets)
    await sql.update(
        tx,
        id=agent["id"],
        changes=changes,
        sealed_secrets=sealed,
        name=fields["name"].strip() if "name" in fields else None,
        archived=fields.get("archived"),
    )


def _merge_secrets(tx: Transaction, agent: Row, fields: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    for name, value in fields.get("env", {}).items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or "\0" in (value or ""):
            raise Problem("invalid", f"'{name}' is not a valid environment variable.")
    for name, server in fields.get("mcp_servers", {}).items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or name == "airside":
            raise Problem("invalid", f"An MCP server cannot be called '{name}'; use letters, digits, _ and -.")
        if server is not None and ("command" in server) == ("url" in server):
            raise Problem("invalid", f"MCP server '{name}' needs either a command or a url.")
    # Secrets that were sealed with a key that is lost can still be replaced, all at once.
    keeps_some = any(set(agent[column]) - fields.get(part, {}).keys() for part, column in _SECRET_NAMES.items())
    stored = tx.db.vault.open(agent["sealed_secrets"]) if keeps_some else {}
    merged = {part: stored.get(part, {}) | fields.get(part, {}) for part in _SECRET_NAMES}
    return {part: {k: v for k, v in values.items() if v is not None} for part, values in merged.items()}

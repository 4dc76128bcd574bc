"""A workspace's skills, their versions, and the agents that have them."""

import contextlib

from airside_protocol.problems import Forbidden, NotFound
from airside_store import queries
from airside_store.agents import roster
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.skills.archives import Package

sql = queries.load(__file__)


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    skill: Row | None = await sql.find(caller, name=reference.strip().lower(), id=as_id(reference))
    if skill is None:
        raise NotFound("skill_not_found", f"No skill is called '{reference}'; add it with `airside skill import`.")
    return skill


async def versions(caller: Caller, skill: Row, window: Window) -> str:
    return window.page(await sql.versions(caller, id=skill["id"], **window.arguments))


async def archive(caller: Caller, skill: Row, version: int) -> bytes:
    content: bytes | None = await sql.archive(caller, id=skill["id"], version=version)
    if content is None:
        raise _no_version(skill, version)
    return content


def _no_version(skill: Row, version: int) -> NotFound:
    return NotFound("skill_not_found", f"{skill['name']} has no version {version}; its latest is {skill['version']}.")


def _require_owner(tx: Transaction, skill: Row) -> None:
    if skill["owner_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_owner", f"Only the owner of the skill {skill['name']} or an admin can change it.")


async def save(tx: Transaction, package: Package) -> str:
    """Changed content is a new version, which reaches the agents that the caller may change."""
    skill = await sql.lock_or_create(tx, name=package.name)
    if skill["digest"] != package.digest:
        _require_owner(tx, skill)
        version = skill["version"] + 1
        fields = {name: getattr(package, name) for name in ("description", "files", "digest", "archive")}
        for agent_id in await sql.add_version(tx, id=skill["id"], version=version, **fields):
            with contextlib.suppress(Forbidden):
                await attach(tx, agent_id, await find(tx, skill["id"]))
        tx.emit("skill.updated", skill["id"], name=package.name, version=version)
    return str((await find(tx, skill["id"]))["resource"])


async def delete(tx: Transaction, skill: Row) -> None:
    _require_owner(tx, skill)
    await sql.delete(tx, id=skill["id"])
    tx.emit("skill.deleted", skill["id"], name=skill["name"])


async def attach(tx: Transaction, agent_id: str, skill: Row, version: int | None = None) -> None:
    await roster.lock_to_change(tx, agent_id)
    if version is not None and not 1 <= version <= skill["version"]:
        raise _no_version(skill, version)
    await sql.attach(tx, agent_id=agent_id, id=skill["id"], version=version or skill["version"])
    tx.emit("agent.updated", agent_id, fields=["skills"])


async def detach(tx: Transaction, agent_id: str, skill: Row) -> None:
    await roster.lock_to_change(tx, agent_id)
    await sql.detach(tx, agent_id=agent_id, id=skill["id"])
    tx.emit("agent.updated", agent_id, fields=["skills"])

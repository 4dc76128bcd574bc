"""What a daemon is told about repositories."""

import contextlib
from typing import NamedTuple

from airside_protocol.briefs import RepoBrief
from airside_store import queries, vault
from airside_store.consent import gate
from airside_store.database import Caller, Row
from airside_store.network import allow_lists

sql = queries.load(__file__)

_NO_BRANCH = "airside/environment"
"""A brief must name a branch, though nothing is delivered from an environment that is built ahead of need."""


class Briefed(NamedTuple):
    repos: list[RepoBrief]
    setup_secrets: dict[str, dict[str, str]]
    """By repository id."""


async def of_session(caller: Caller, session_id: str, machine: Row | None, new_branch: str) -> Briefed:
    """Describe a session's repositories to the machine that runs it. `new_branch` names work not yet delivered."""
    briefed = Briefed([], {})
    for row in await sql.of_session(caller, session_id=session_id, home_id=machine and machine["home_id"]):
        await _include(caller, briefed, row, machine, row["branch"] or new_branch)
    return briefed


async def of_machine(caller: Caller, machine: Row) -> Briefed:
    """Describe the repositories whose environments this machine should build ahead of need.

    A private machine gets only those whose settings its owner wrote or approved.
    One whose secrets were sealed with a lost key is left out; its tasks say what is wrong.
    """
    briefed = Briefed([], {})
    for row in await sql.of_machine(caller, machine_id=machine["id"]):
        with contextlib.suppress(vault.Unreadable):
            await _include(caller, briefed, row, machine, _NO_BRANCH)
    for repo in [] if machine["shared"] else list(briefed.repos):
        if not await gate.may_set_up(caller, machine["owner_id"], repo, with_secrets=repo.id in briefed.setup_secrets):
            briefed.repos.remove(repo)
            briefed.setup_secrets.pop(repo.id, None)
    return briefed


async def _include(caller: Caller, briefed: Briefed, row: Row, machine: Row | None, branch: str) -> None:
    if machine and row["has_secrets"]:
        sealed = await sql.sealed_for(caller, repo_id=row["id"], machine_id=machine["id"])
        if sealed is not None:
            briefed.setup_secrets[row["id"]] = caller.db.vault.open(sealed)
    briefed.repos.append(RepoBrief(**dict(row, branch=branch, allowed_hosts=allow_lists.of_repo(row))))

"""What a daemon is told about repositories."""

from typing import NamedTuple

from airside_protocol.briefs import RepoBrief
from airside_store import queries
from airside_store.database import Caller, Row

sql = queries.load(__file__)


class Briefed(NamedTuple):
    repos: list[RepoBrief]
    setup_secrets: dict[str, dict[str, str]]
    """By repository id."""


async def of_session(caller: Caller, session_id: str, machine: Row | None, new_branch: str) -> Briefed:
    """Describe a session's repositories to the machine that runs it. `new_branch` names work not yet delivered."""
    rows = await sql.of_session(caller, session_id=session_id)
    return Briefed([RepoBrief(**dict(row, branch=row["branch"] or new_branch)) for row in rows], {})

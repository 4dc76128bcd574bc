"""Usage by day, agent or project. Triggers enter each change in the transaction that makes it."""

import datetime
from typing import Any

import orjson

from airside_protocol.problems import Problem
from airside_protocol.resources.budgets import TICKS_PER_DOLLAR, Grouping
from airside_store import actors, queries
from airside_store.database import Caller, Database
from airside_store.imports import exports
from airside_store.issues import projects

sql = queries.load(__file__)

_FOLDED_AT_ONCE = 50_000
_COUNTS = (
    "known_cost_ticks", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "unpriced_tokens",
    "unmetered", "completed", "failed", "cancelled", "success_rate", "mean_seconds",
)  # fmt: skip


async def fold(db: Database) -> bool:
    """Add new entries to the totals of their days. True if more may be waiting."""
    return bool(await sql.fold(db, most=_FOLDED_AT_ONCE) == _FOLDED_AT_ONCE)


async def report(
    caller: Caller,
    by: Grouping,
    since: datetime.date | None,
    until: datetime.date | None,
    agent: str | None,
    project: str | None,
) -> str:
    """Both days count. By default, the last 30."""
    if since and until and since > until:
        raise Problem("invalid", f"The first day, {since}, is after the last, {until}.")
    agent_id = (await actors.find(caller, agent, ("agent",)))["id"] if agent else None
    project_id = (await projects.find(caller, project))["id"] if project else None
    return str(await sql.report(caller, by=by, since=since, until=until, agent_id=agent_id, project_id=project_id))


def as_csv(report: str) -> str:
    usage = orjson.loads(report)
    rows = ([row["name"] or "", _dollars(row), *(_figure(row[name]) for name in _COUNTS)] for row in usage["rows"])
    return "\ufeff" + exports.csv_lines([[usage["by"], "cost_usd", *_COUNTS], *rows])


def _figure(value: float | None) -> str:
    return "" if value is None else str(value)


def _dollars(row: dict[str, Any]) -> str:
    return "unknown" if row["cost_ticks"] is None else "{}.{:010}".format(*divmod(row["cost_ticks"], TICKS_PER_DOLLAR))

"""Finding and reading issues."""

import re

from airside_protocol.problems import NotFound
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import as_id

sql = queries.load(__file__)

_KEY = re.compile(r"(?:([A-Z][A-Z0-9]*)-)?([0-9]{1,9})")


def parse_key(reference: str) -> tuple[int | None, str | None]:
    """The number, and the whole key unless only the number was given."""
    match = _KEY.fullmatch(reference.strip().upper())
    return (int(match[2]), match[0] if match[1] else None) if match else (None, None)


async def _fetch(caller: Caller, query: str, reference: str) -> Row:
    """A reference is a key in any letter case, a bare number, or an id."""
    number, key = parse_key(reference)
    if issue_id := as_id(reference):
        number = await sql.number_of(caller, id=issue_id)
    issue: Row | None = await getattr(sql, query)(caller, number=number)
    if issue is None or key not in (None, issue["key"]):
        raise NotFound("issue_not_found", f"There is no issue {reference}; `airside issue list` shows the keys.")
    return issue


async def find(caller: Caller, reference: str) -> Row:
    return await _fetch(caller, "find", reference)


async def lock(tx: Transaction, reference: str) -> Row:
    return await _fetch(tx, "lock", reference)


async def lock_by_id(tx: Transaction, issue_id: str) -> Row:
    issue: Row = await sql.lock_by_id(tx, id=issue_id)
    return issue


async def show(caller: Caller, reference: str) -> str:
    return str((await _fetch(caller, "show", reference))["resource"])

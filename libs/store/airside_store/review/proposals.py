"""Reading what agents propose for an issue: their branches, diffs and check results."""

from airside_protocol.problems import Conflict, NotFound, Problem
from airside_store import queries
from airside_store.database import Caller, Row
from airside_store.paging import Window

sql = queries.load(__file__)

_PAGE_BYTES = 1024 * 1024


async def of_issue(caller: Caller, issue_id: str) -> str:
    return Window(limit=200).page(await sql.of_issue(caller, issue_id=issue_id))


async def diff(caller: Caller, session_id: str, window: Window, patches: bool) -> str:
    rows = await sql.diff(caller, session_id=session_id, patches=patches, most_bytes=_PAGE_BYTES, **window.arguments)
    return _fitting(window, rows)


async def checks(caller: Caller, session_id: str, window: Window) -> str:
    return _fitting(window, await sql.checks(caller, session_id=session_id, most_bytes=_PAGE_BYTES, **window.arguments))


def _fitting(window: Window, rows: list[Row]) -> str:
    """A page ends early once it is large: the rows past that come with no resource."""
    return Window(min(window.limit, sum(row["resource"] is not None for row in rows))).page(rows)


async def branches(caller: Caller, session_id: str) -> list[Row]:
    """Those with changes; there is at least one."""
    found: list[Row] = await sql.branches(caller, session_id=session_id)
    if not found:
        raise Conflict("no_changes", "The agent has not delivered any changes in this session.")
    return found


def choose(found: list[Row], repo: str | None) -> Row:
    matches = [branch for branch in found if not repo or repo.lower() in (branch["repo"].lower(), branch["repo_id"])]
    names = ", ".join(branch["repo"] for branch in found)
    if not matches:
        raise NotFound("repo_not_found", f"The agent changed nothing in '{repo}', only in {names}.")
    if len(matches) > 1:
        raise Problem("invalid", f"The agent changed several repositories; name one of {names}.")
    return matches[0]


def require_unmoved(branch: Row, heads: list[str]) -> None:
    if not any(branch["head"].startswith(head.lower()) for head in heads):
        raise Conflict("head_moved", f"{branch['name']} has changed since you read it; read the new diff first.")


async def judged_by_others(caller: Caller, issue_ids: list[str | None]) -> set[str]:
    """Those of these issues that have rivals or a reviewer."""
    return set(await sql.judged_by_others(caller, issue_ids=issue_ids))

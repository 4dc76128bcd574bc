"""Recording that a branch was merged, which completes its issue."""

from airside_store import queries
from airside_store.database import Database, Row, Transaction
from airside_store.issues import progress, statuses
from airside_store.issues import records as issues
from airside_store.sessions import records as sessions

sql = queries.load(__file__)


async def machine_of(db: Database, session_id: str) -> Row | None:
    """The machine that ran the session last or, while that is offline, another of its owner's in the same home."""
    machine: Row | None = await sql.machine_of(db, session_id=session_id)
    return machine


async def record(
    tx: Transaction,
    session_id: str,
    repo_id: str,
    *,
    head: str | None = None,
    target: str | None = None,
    commit: str | None = None,
) -> bool:
    """Note that the branch was merged as it stood at `head`: by default, as last delivered. False for a repeat.

    The issue is done once the session has nothing left to merge, in any repository, and no live task.
    """
    session = await sessions.lock(tx, await sessions.find(tx, session_id))
    merge = await sql.record(tx, session_id=session_id, repo_id=repo_id, head=head, target=target, commit=commit)
    if merge is None:
        return False
    where = {"issue_id": session["issue_id"], "private_to": session["private_to"]}
    tx.emit("session.merged", session_id, **where, **merge)
    if session["issue_id"] and not await sql.has_more(tx, session_id=session_id):
        issue = await issues.lock_by_id(tx, session["issue_id"])
        if issue["category"] not in statuses.CLOSED:
            await progress.set_status(tx, issue, "done")
    return True

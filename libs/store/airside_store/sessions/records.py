"""Finding and reading sessions. A chat is found only by its member, and by the agent while it works on it."""

from airside_protocol.problems import NotFound
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, id_range

sql = queries.load(__file__)


async def find(caller: Caller, reference: str) -> Row:
    """By its id, or the start of it."""
    matches: list[Row] = await sql.find(caller, **id_range(reference))
    if len(matches) != 1:
        raise NotFound("session_not_found", f"There is no session {reference}; `airside session list` shows the ids.")
    return matches[0]


async def lock(tx: Transaction, session: Row) -> Row:
    """Lock its issue, then the session, and read it afresh."""
    if session["issue_id"]:
        await sql.lock_issue(tx, id=session["issue_id"])
    locked: Row = await sql.lock(tx, id=session["id"])
    return locked


async def show(caller: Caller, session_id: str) -> str:
    return str(await sql.show(caller, id=session_id))


async def page(caller: Caller, window: Window, issue_id: str | None, live: bool) -> str:
    """Newest first. A live session has a live task or an open question."""
    query = sql.of_issue if issue_id else sql.live if live else sql.page
    return window.page(await query(caller, issue_id=issue_id, only_live=live, **window.arguments))


async def prompts(caller: Caller, session_id: str, window: Window) -> str:
    return window.page(await sql.prompts(caller, session_id=session_id, **window.arguments))


async def slug_of(caller: Caller) -> str:
    """Of the caller's workspace, which an agent's token implies."""
    return str(await sql.slug(caller))

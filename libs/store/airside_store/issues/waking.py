"""Waking an agent on an issue, with the guards against loops."""

from airside_protocol.problems import Conflict, Problem
from airside_protocol.states import PromptKind
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.sessions import prompts

sql = queries.load(__file__)


async def wake(
    tx: Transaction,
    issue: Row,
    agent_id: str,
    kind: PromptKind,
    body: str,
    *,
    comment_id: str | None = None,
    sponsor_id: str | None = None,
) -> Problem | None:
    """Prompt the agent on a locked issue, or say why not. The caller has checked who may use the agent.

    `sponsor_id` is the member on whose authority it works, if that is not the caller's.
    """
    if agent_id == tx.actor_id:
        return None
    most = tx.db.clocks.automatic_wakes
    is_counted = tx.type != "member" or issue["automatic_wakes"]
    if is_counted and (wakes := await sql.count_wake(tx, id=issue["id"])) > most:
        if wakes == most + 1:
            tx.emit("issue.needs_person", issue["id"], issue_id=issue["id"], wakes=most)
        detail = f"Agents were woken {most} times on {issue['key']} without a member's act; a member must step in."
        return Conflict("needs_person", detail)
    await prompt(tx, issue, agent_id, kind, body, comment_id=comment_id, sponsor_id=sponsor_id)
    return None


async def prompt(tx: Transaction, issue: Row, agent_id: str, kind: PromptKind, body: str, **options: str | None) -> Row:
    """With no guard, for what cannot be part of a loop. Returns the session."""
    session: Row = await sql.open_session(tx, issue_id=issue["id"], agent_id=agent_id)
    await prompts.add(tx, session, kind, body, **options)
    return session


def assignment(issue: Row) -> str:
    return f"{issue['key']} is now yours. Do what it asks."


async def start_if_ready(tx: Transaction, issue: Row) -> None:
    """Give the delegate its assignment, unless the issue is in the backlog, closed, or blocked by another."""
    if issue["awaiting_start"] and await sql.take_start(tx, id=issue["id"]):
        await wake(tx, issue, issue["delegate_id"], "assignment", assignment(issue), sponsor_id=issue["sponsor_id"])

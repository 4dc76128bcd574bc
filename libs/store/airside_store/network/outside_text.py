"""Follows outside text from issue to issue, so that every task that is given it gets an allow-list.

Triggers in the schema mark where it comes in, from a connector or a webhook, and the comments of a task that holds it.
A mark is never removed, since conversations and branches keep what they were given.
"""

from airside_store import queries
from airside_store.database import Caller

sql = queries.load(__file__)


async def pass_on(caller: Caller, issue_id: str | None) -> None:
    """Mark an issue that the caller has written to, if the caller is a task that holds outside text."""
    if caller.task_id and issue_id:
        await sql.pass_on(caller, issue_id=issue_id)


async def take_from_sub_issues(caller: Caller, issue_id: str) -> None:
    """Mark an issue whose agent is about to hear of its sub-issues, if one of them holds outside text."""
    await sql.take_from_sub_issues(caller, issue_id=issue_id)


async def mark(caller: Caller, issue_id: str) -> None:
    await sql.mark(caller, issue_id=issue_id)

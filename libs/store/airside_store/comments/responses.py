"""Keeps the answer that an agent gave before its task was stopped or failed."""

from airside_protocol import limits
from airside_store import queries
from airside_store.comments import posting
from airside_store.database import Row, Transaction
from airside_store.issues import records

sql = queries.load(__file__)


async def keep(agent: Transaction, task: Row) -> None:
    """Post a locked task's last response as its agent's comment, once. It wakes nobody, since the work has ended."""
    attempt = {"task_id": task["id"], "attempt": task["attempt"], "issue_id": task["issue_id"]}
    if task["issue_id"] and (response := await sql.unposted(agent, **attempt)):
        body = response.encode()[: limits.BODY_BYTES].decode(errors="ignore")
        issue = await records.lock_by_id(agent, task["issue_id"])
        await posting.post(agent, issue, {"body": body}, response_of=task["id"], heard_by={})

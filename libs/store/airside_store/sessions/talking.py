"""What a member says or does to one session: a message, an answer, a takeover."""

from airside_protocol.problems import Conflict, Forbidden, Problem
from airside_protocol.resources.sessions import Message
from airside_store import queries
from airside_store.agents import access
from airside_store.database import Row, Transaction
from airside_store.issues import records as issues
from airside_store.issues import waking
from airside_store.sessions import prompts
from airside_store.tasks import cancelling, queue

sql = queries.load(__file__)


async def say(tx: Transaction, session: Row, message: Message) -> None:
    """Steer the agent of a locked session, or answer its open question."""
    body = message["body"]
    if not body.strip():
        raise Problem("invalid", "A message cannot be blank.")
    if message.get("answers", session["question_seq"]) != session["question_seq"]:
        raise Conflict("question_closed", "That question has been answered or withdrawn.")
    await access.require(tx, session["agent_id"])
    if session["issue_id"] is None:
        await prompts.add(tx, session, "chat", body)
    elif problem := await waking.wake(
        tx, await issues.lock_by_id(tx, session["issue_id"]), session["agent_id"], "comment", body
    ):
        raise problem


async def take_over(tx: Transaction, session: Row) -> None:
    """Stop the agent, and hold whatever is queued for it until the session is handed back."""
    await _require_machine_owner(tx, session)
    await sql.set_taken_over(tx, id=session["id"], by=tx.actor_id)
    await cancelling.stop_session(tx, session["id"])
    tx.emit("session.taken_over", session["id"], issue_id=session["issue_id"], private_to=session["private_to"])


async def hand_back(tx: Transaction, session: Row) -> None:
    await _require_machine_owner(tx, session)
    if session["taken_over_by"] is None:
        raise Conflict("not_taken_over", "Nobody has taken over this session.")
    await sql.set_taken_over(tx, id=session["id"], by=None)
    await queue.release(tx, session["id"], queue.TAKEN_OVER)
    text = "A member took over this conversation in their terminal and has handed it back. Finish what remains."
    await prompts.add(tx, session, "notice", text)


async def _require_machine_owner(tx: Transaction, session: Row) -> None:
    if session["worktree"] is None:
        raise Conflict("no_worktree", "This session has not started yet, so there is nothing to take over.")
    if await sql.machine_owner(tx, id=session["machine_id"]) != tx.actor_id:
        raise Forbidden("not_owner", "Only the owner of the machine that ran a session can take it over.")

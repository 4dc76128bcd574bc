"""Prompts: adding one to a session, and handing them to the daemon."""

from typing import Any

from airside_protocol.briefs import Approval, Prompt
from airside_protocol.states import PromptKind
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.repos import choice
from airside_store.sessions import activities
from airside_store.tasks import queue

sql = queries.load(__file__)

SOMEONE = "A teammate"
"""Stands for a name that the owner of a private machine has not approved."""

_HANDED_OVER_BYTES = 2 * 1024 * 1024
_YES = {"allow", "approve", "yes", "y"}
_HEADINGS: dict[PromptKind, str] = {
    "comment": "{} commented:",
    "mention": "{} mentioned you:",
    "answer": "{} answered your question:",
    "review": "{} reviewed your changes:",
}


async def add(
    tx: Transaction,
    session: Row,
    kind: PromptKind,
    body: str,
    *,
    comment_id: str | None = None,
    sponsor_id: str | None = None,
    priority: str | None = None,
) -> None:
    """Add a prompt to a locked session. It answers the open question, joins the live task, or enqueues one."""
    by_person = tx.type in ("member", "app")
    sponsor_id = sponsor_id or tx.member_id
    state = await sql.state(tx, session_id=session["id"], cleared_by=_cleared_by(tx, kind, sponsor_id))
    question_seq = None
    if by_person and state["question_seq"] and kind in ("comment", "mention", "chat", "answer"):
        if state["question_key"] == queue.REPOSITORY_QUESTION:
            if repo := await sql.repo_named(tx, name=body.strip()):
                await choice.set_repos(tx, session["issue_id"], [repo])
                await queue.repos_changed(tx, session["issue_id"])
                changes = {"repos": {"to": [repo["name"]]}}
                tx.emit("issue.updated", session["issue_id"], issue_id=session["issue_id"], changes=changes)
                return
        elif state["cleared"]:
            kind, question_seq = "answer", state["question_seq"]
            await activities.close_question(tx, session["id"])
    at_work = state["status"] in ("dispatched", "running")
    asks = tx.asks or (state["issue_asks"] and tx.type != "member")
    may_join = state["cleared"] and (not asks or state["attempt_asks"] is not False)
    arrives = "mid_turn" if may_join and (state["steerable"] or state["hosted"] or question_seq) else "after_turn"
    await sql.add(
        tx, session_id=session["id"], task_id=state["task_id"], kind=kind, body=body, comment_id=comment_id,
        sponsor_id=sponsor_id, cleared_by=state["cleared_by"], asks=asks, question_seq=question_seq,
        arrives=arrives if at_work else "on_start",
        unmarked_issue_id=session["issue_id"] if state["issue_asks"] and not asks else None,
    )  # fmt: skip
    tx.emit("session.prompted", session["id"], issue_id=session["issue_id"], private_to=session["private_to"])
    if at_work:
        queue.order(tx, "prompted", state)
    # What a stop or a failure left pending waits for a person.
    elif state["task_id"] is None and (by_person or kind == "assignment" or not state["has_pending"]):
        await queue.enqueue(tx, session["id"], priority)


def _cleared_by(tx: Transaction, kind: PromptKind, sponsor_id: str | None) -> str | None:
    """Return the member whose private machine may be given a prompt unasked: its sponsor, if the words are hers."""
    is_airsides_wording = kind == "assignment" and tx.type != "app"
    speaker = (tx.member_id or sponsor_id) if is_airsides_wording else tx.voice
    return sponsor_id if speaker == sponsor_id else tx.workspace_id


async def of_task(caller: Caller, task: Row, cleared_by: str | None, *, with_delivered: bool) -> list[dict[str, Any]]:
    """Return a task's prompts as material for a brief: all, or those that one member wrote or approved."""
    rows = await sql.of_task(
        caller,
        session_id=task["session_id"],
        task_id=task["id"],
        with_delivered=with_delivered,
        cleared_by=cleared_by,
        most_bytes=_HANDED_OVER_BYTES,
    )
    return [row["prompt"] for row in rows]


def compose(row: dict[str, Any]) -> Prompt:
    """Word one of `of_task`'s prompts for the agent."""
    body, heading, asked = row["body"], _HEADINGS.get(row["kind"]), row["question"]
    text = f"{heading.format(row['author']['name'] or SOMEONE)}\n\n{body}" if heading else body
    prompt = Prompt(id=row["number"], kind=row["kind"], text=text)
    if asked:
        prompt.question, prompt.answer = asked["key"], body
        prompt.text = f"You asked: {asked['question']}\n\n{prompt.text}"
        if asked["signal"] == "approval":
            allowed = body.strip().rstrip(".!").lower() in _YES
            prompt.approval = Approval(tool=asked["tool"] or "", input=asked["input"], allowed=allowed)
    return prompt

"""Prompts: adding one to a session, and handing them to the daemon."""

from airside_protocol.briefs import Approval, Prompt
from airside_protocol.states import PromptKind
from airside_store import queries
from airside_store.attachments import records as attachments
from airside_store.database import Caller, Row, Transaction
from airside_store.repos import choice
from airside_store.sessions import activities
from airside_store.tasks import queue

sql = queries.load(__file__)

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
    state = await sql.state(tx, session_id=session["id"], sponsor_id=sponsor_id)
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
    arrives = (
        "mid_turn" if state["cleared"] and (state["steerable"] or state["hosted"] or question_seq) else "after_turn"
    )
    await sql.add(
        tx, session_id=session["id"], task_id=state["task_id"], kind=kind, body=body, comment_id=comment_id,
        sponsor_id=sponsor_id, question_seq=question_seq, arrives=arrives if at_work else "on_start",
    )  # fmt: skip
    tx.emit("session.prompted", session["id"], issue_id=session["issue_id"], private_to=session["private_to"])
    if at_work:
        queue.order(tx, "prompted", state)
    # What a stop or a failure left pending waits for a person.
    elif state["task_id"] is None and (by_person or kind == "assignment" or not state["has_pending"]):
        await queue.enqueue(tx, session["id"], priority)


async def for_task(caller: Caller, task: Row, machine: Row | None, *, with_delivered: bool) -> list[Prompt]:
    """What this machine may be given: on a private machine, only what its owner wrote or approved."""
    consent = machine["owner_id"] if machine and not machine["shared"] else None
    rows = await sql.for_task(
        caller,
        session_id=task["session_id"],
        task_id=task["id"],
        with_delivered=with_delivered,
        consent=consent,
        most_bytes=_HANDED_OVER_BYTES,
    )
    prompts = [_prompt(row) for row in rows]
    if prompts and not with_delivered:
        text = "\n".join(prompt.text for prompt in prompts)
        prompts[-1].attachments = await attachments.for_task(caller, task["id"], text, only_from=consent)
    return prompts


def _prompt(row: Row) -> Prompt:
    body, heading = row["body"], _HEADINGS.get(row["kind"])
    prompt = Prompt(
        id=row["id"], kind=row["kind"], text=f"{heading.format(row['author'])}\n\n{body}" if heading else body
    )
    if row["question_seq"]:
        prompt.question, prompt.answer = row["key"], body
        prompt.text = f"You asked: {row['question']}\n\n{prompt.text}"
        if row["signal"] == "approval":
            allowed = body.strip().rstrip(".!").lower() in _YES
            prompt.approval = Approval(tool=row["tool"] or "", input=row["input"], allowed=allowed)
    return prompt

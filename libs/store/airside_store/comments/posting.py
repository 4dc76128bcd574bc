"""Posting a comment, and prompting the agents that it is meant for."""

from typing import NamedTuple

from airside_protocol import subjects
from airside_protocol.problems import NotFound, Problem
from airside_protocol.resources.comments import CommentCreate
from airside_protocol.states import PromptKind
from airside_store import constraints, queries
from airside_store.agents import access
from airside_store.comments import mentions
from airside_store.consent import handing_on
from airside_store.database import Caller, Database, Row, Transaction, before_commit, traceparent
from airside_store.issues import records, waking
from airside_store.paging import Window, id_range

sql = queries.load(__file__)

_SHARED_CHARACTERS = 16_000


async def page(caller: Caller, issue_id: str, window: Window) -> str:
    return window.page(await sql.page(caller, issue_id=issue_id, **window.arguments))


async def show(caller: Caller, comment_id: str) -> str:
    return str(await sql.show(caller, id=comment_id))


def require_text(body: str) -> None:
    if not body.strip():
        raise Problem("invalid", "A comment cannot be blank.")


class _Unheard(NamedTuple):
    workspace_id: str
    number: int | None
    key: str | None
    author_id: str
    member_id: str | None
    task_id: str | None
    body: str
    traceparent: str | None
    voice: str | None
    request: int
    """Tells equal comments apart."""


async def _post_unheard(db: Database, comments: list[_Unheard]) -> list[str | None]:
    """None for each that must take the long way, as all do if one of them is refused."""
    try:
        posted = dict(await sql.post_unheard(db, comments=[comment._asdict() for comment in comments]))
    except constraints.REFUSALS:
        posted = {}
    await db.publish(subjects.OUTBOX, b"")
    return [posted.get(place + 1) for place in range(len(comments))]


async def post_and_show(caller: Caller, reference: str, fields: CommentCreate) -> str:
    """Comments that can prompt no agent need no transaction, and those that arrive together share one statement."""
    body = fields["body"]
    require_text(body)
    is_plain = "@" not in body and len(body) <= _SHARED_CHARACTERS and not fields.get("parent_id")
    if is_plain and not caller.asks and not before_commit.get():
        comment = _Unheard(
            caller.workspace_id, *records.parse_key(reference), caller.actor_id, caller.member_id, caller.task_id,
            body, traceparent(), caller.voice, id(fields),
        )  # fmt: skip
        if posted := await caller.db.batched(_post_unheard, comment):
            return posted
    async with caller.write() as tx:
        comment_id = await post(tx, await records.lock(tx, reference), fields)
    return await show(caller, comment_id)


async def post(
    tx: Transaction,
    issue: Row,
    fields: CommentCreate,
    *,
    response_of: str | None = None,
    heard_by: dict[str, PromptKind] | None = None,
) -> str:
    """`response_of` is the task whose final response this is. `heard_by` replaces the agents that it would prompt."""
    body = fields["body"]
    require_text(body)
    thread = None
    if parent := fields.get("parent_id"):
        thread = await sql.thread_of(tx, issue_id=issue["id"], **id_range(parent))
        if thread is None:
            raise NotFound("comment_not_found", f"{issue['key']} has no comment {parent} to reply to.")
    comment_id: str = await sql.post(
        tx, issue_id=issue["id"], body=body, parent_id=thread and thread["id"], task_id=response_of or tx.task_id
    )
    mentioned = await mentions.actors_in(tx, body)
    tx.emit("comment.created", comment_id, issue_id=issue["id"], mentions=[actor["id"] for actor in mentioned])
    agents = _addressees(tx, issue, mentioned, thread) if heard_by is None else heard_by
    await prompt(tx, issue, comment_id, body, agents)
    return comment_id


async def prompt(tx: Transaction, issue: Row, comment_id: str, body: str, agents: dict[str, PromptKind]) -> None:
    """The comment keeps the reason for each agent that could not be woken."""
    await handing_on.mark(tx, issue["id"])
    refusals = []
    for agent_id, kind in agents.items():
        problem = access.refusal(tx, await access.load(tx, agent_id))
        if problem := problem or await waking.wake(tx, issue, agent_id, kind, body, comment_id=comment_id):
            refusals.append(problem.detail)
    if refusals:
        await sql.refuse(tx, id=comment_id, refusals=refusals)


def _addressees(tx: Transaction, issue: Row, mentioned: list[Row], thread: Row | None) -> dict[str, PromptKind]:
    """Those mentioned. With no mention, a member's comment is for the delegate, and for the agent it replies to."""
    if mentioned:
        return {
            actor["id"]: "mention" for actor in mentioned if actor["type"] == "agent" and actor["id"] != tx.actor_id
        }
    if tx.type == "agent" or tx.member_id is None or issue["category"] in ("backlog", "done", "cancelled"):
        return {}
    listeners = [None if issue["awaiting_start"] else issue["delegate_id"], thread and thread["mentioned_agent_id"]]
    return {agent_id: "comment" for agent_id in listeners if agent_id}

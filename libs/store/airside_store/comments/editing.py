"""Editing and deleting a comment, and reacting to it."""

import unicodedata

from airside_protocol.problems import Conflict, Forbidden, NotFound, Problem
from airside_store import queries
from airside_store.comments import mentions, posting
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import records as issues
from airside_store.network import outside_text
from airside_store.paging import id_range
from airside_store.tasks import cancelling, queue

sql = queries.load(__file__)

_MOST_EMOJI = 50


async def find(caller: Caller, reference: str) -> Row:
    """By its id, or the first 8 or more characters of that."""
    found: list[Row] = await sql.find(caller, **id_range(reference))
    if len(found) > 1:
        raise Conflict("ambiguous_name", f"Several comments start with {reference}; give more of the id.")
    if not found:
        raise NotFound(
            "comment_not_found", f"There is no comment {reference}; `airside issue comments KEY` lists them."
        )
    return found[0]


async def _lock(tx: Transaction, reference: str) -> tuple[Row, Row]:
    """The comment's issue, whose lock guards its comments, and the comment as it is under that lock."""
    issue = await issues.lock_by_id(tx, (await find(tx, reference))["issue_id"])
    comment = await find(tx, reference)
    if comment["deleted"]:
        raise Conflict("comment_deleted", "That comment was deleted.")
    return issue, comment


async def update(tx: Transaction, reference: str, body: str) -> str:
    """An agent that has yet to read the comment gets the new text. One that is newly mentioned is woken."""
    issue, comment = await _lock(tx, reference)
    if comment["author_id"] != tx.actor_id:
        raise Forbidden("not_yours", "Only its author can edit a comment.")
    posting.require_text(body)
    if body != comment["body"]:
        prompted: list[str] = await sql.update(tx, id=comment["id"], body=body)
        await outside_text.pass_on(tx, issue["id"])
        mentioned = await mentions.actors_in(tx, body, but_not_in=comment["body"])
        tx.emit("comment.updated", comment["id"], issue_id=issue["id"], mentions=[actor["id"] for actor in mentioned])
        agents = [actor["id"] for actor in mentioned if actor["type"] == "agent" and actor["id"] not in prompted]
        await posting.prompt(tx, issue, comment["id"], body, dict.fromkeys(agents, "mention"))
    return await posting.show(tx, comment["id"])


async def delete(tx: Transaction, reference: str) -> None:
    """Its text goes from everywhere that the server keeps it. A task that waited only to deliver it is cancelled."""
    issue, comment = await _lock(tx, reference)
    if comment["author_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_yours", "Only its author or an admin can delete a comment.")
    await sql.delete(tx, id=comment["id"], issue_id=issue["id"], body=comment["body"])
    for task_id in await sql.tasks_left_idle(tx, id=comment["id"]):
        await cancelling.cancel(tx, await queue.lock(tx, task_id), "withdrawn")
    tx.emit("comment.deleted", comment["id"], issue_id=issue["id"])


async def react(tx: Transaction, reference: str, emoji: str, *, add: bool) -> str:
    """Doing it twice is the same as doing it once."""
    if len(emoji) > 16 or not any(unicodedata.category(c) in ("So", "Me") or c >= "\U0001f000" for c in emoji):
        raise Problem("invalid", "A reaction is one emoji, such as 👍.")
    issue, comment = await _lock(tx, reference)
    if add and await sql.other_emoji(tx, id=comment["id"], emoji=emoji) >= _MOST_EMOJI:
        raise Conflict("too_many_reactions", f"A comment can have at most {_MOST_EMOJI} different reactions.")
    if await (sql.react if add else sql.unreact)(tx, id=comment["id"], emoji=emoji):
        tx.emit("comment.reacted", comment["id"], issue_id=issue["id"])
    return await posting.show(tx, comment["id"])

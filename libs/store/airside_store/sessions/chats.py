"""Sessions that have no issue: a member's private chats, and autopilots' runs."""

from airside_protocol import limits
from airside_protocol.problems import Conflict, NotFound, Problem
from airside_protocol.resources.sessions import ChatCreate, ChatToIssue
from airside_store import queries
from airside_store.agents import access, roster
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import delegation, editing
from airside_store.paging import Window
from airside_store.repos import catalog, choice
from airside_store.sessions import prompts, records
from airside_store.tasks import cancelling

sql = queries.load(__file__)

_TITLE_CHARACTERS = 80


async def open_session(tx: Transaction, agent_id: str, title: str, repos: list[str] | None, *, private: bool) -> Row:
    """With no `repos` named, it works in the workspace's only repository, or else in an empty folder."""
    chosen = await sql.only_repo(tx) if repos is None else [await catalog.find(tx, name) for name in repos]
    choice.require_together(chosen)
    session: Row = await sql.open_session(
        tx,
        agent_id=agent_id,
        title=title,
        private_to=tx.actor_id if private else None,
        repo_ids=list({repo["id"] for repo in chosen}),
    )
    return session


async def start(tx: Transaction, fields: ChatCreate) -> str:
    title = fields["body"].strip().partition("\n")[0][:_TITLE_CHARACTERS]
    if not title:
        raise Problem("invalid", "A message cannot be blank.")
    agent = await access.require(tx, await roster.find(tx, fields["agent"]), online=not fields.get("when_online"))
    if agent["online"] and not await sql.can_run_unasked(tx, agent_id=agent["id"]):
        raise Conflict("machine_private", f"{agent['name']} runs only on a private machine; ask its owner to share it.")
    chat = await open_session(tx, agent["id"], title, fields.get("repos"), private=True)
    await prompts.add(tx, chat, "chat", fields["body"])
    return str(chat["id"])


async def page(caller: Caller, window: Window, agent_id: str | None) -> str:
    return window.page(await sql.page(caller, agent_id=agent_id, **window.arguments))


async def lock(tx: Transaction, reference: str) -> Row:
    chat = await records.find(tx, reference)
    if chat["private_to"] != tx.actor_id:
        raise NotFound("chat_not_found", f"You have no chat {reference}.")
    return await records.lock(tx, chat)


async def delete(tx: Transaction, chat: Row) -> None:
    """Stop the chat and erase all that was said and done in it. What it used stays, since budgets count that."""
    await cancelling.stop_session(tx, chat["id"])
    await sql.hide(tx, id=chat["id"])
    tx.emit("chat.deleted", chat["id"], private_to=tx.actor_id)


async def to_issue(tx: Transaction, chat: Row, fields: ChatToIssue) -> Row:
    """Publish the conversation as an issue's description. If the same agent gets it, it starts from the chat's work."""
    lines = [f"**{line['author']}:** {line['body']}" for line in await sql.transcript(tx, id=chat["id"])]
    body = "\n\n".join(lines).encode()[-limits.BODY_BYTES :].decode(errors="ignore")
    issue = await editing.create(
        tx,
        {
            "title": fields.get("title", chat["title"]),
            "body": fields.get("body", body),
            "repos": await sql.repo_ids(tx, id=chat["id"]),
        },
    )
    await sql.continue_on_issue(tx, id=chat["id"], issue_id=issue["id"])
    if to := fields.get("to"):
        await delegation.assign(tx, issue, {"to": to})
    return issue

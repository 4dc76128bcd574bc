"""Pull requests: asking for one, and what its opening, merging or closing does to its issue."""

from airside_protocol.connectors import WAKE
from airside_protocol.problems import Conflict
from airside_store import queries
from airside_store.comments import posting
from airside_store.connectors import identities, mandates, threads
from airside_store.database import Database, Row, Transaction
from airside_store.issues import progress, records, statuses
from airside_store.review import merges

sql = queries.load(__file__)


async def queue(tx: Transaction, session_id: str, *, member_id: str | None = None, repo_id: str | None = None) -> bool:
    """Have each forge bring the session's pull request up to date, or open one if a member or the mandate asks."""
    queued = await sql.queue(tx, session_id=session_id, member_id=member_id, repo_id=repo_id)
    for row in queued:
        tx.after_commit(WAKE, row["connector_id"].encode())
    return bool(queued)


async def request(tx: Transaction, session: Row, repo_id: str | None) -> None:
    await mandates.require_changes(tx, session["issue_id"])
    if await sql.is_at_work(tx, session_id=session["id"]):
        raise Conflict("task_live", "The agent is still at work. Wait for its task to end, or stop it.")
    if not await queue(tx, session["id"], member_id=tx.actor_id, repo_id=repo_id):
        detail = (
            "This needs an issue with unmerged changes, in a repository that has a GitHub, GitLab or Gitea connector."
        )
        raise Conflict("nothing_to_publish", detail)


async def note(tx: Transaction, issue_id: str, text: str, *, alert: str | None = None) -> None:
    """A comment that wakes nobody. With an `alert`, the assignee is told even if they unsubscribed."""
    issue = await records.lock_by_id(tx, issue_id)
    await posting.post(tx, issue, {"body": text}, heard_by={})
    if alert and issue["assignee_id"]:
        tx.emit("notice", issue_id, issue_id=issue_id, to=[issue["assignee_id"]], title=alert, body=text)


async def published(tx: Transaction, work: Row, key: str, number: int, url: str) -> None:
    issue = await records.lock_by_id(tx, work["issue_id"])
    thread = await threads.remember(tx, work["connector_id"], key, {}, issue["id"], spoke=False)
    columns = {name: work[name] for name in ("connector_id", "session_id", "repo_id", "branch", "base", "head")}
    if await sql.save(tx, thread_id=thread["id"], number=number, url=url, **columns):
        text = f"Opened [pull request {number}]({url})."
        await note(tx, issue["id"], text)
        await threads.reply_about(tx, issue["id"], "link", text, label=f"Pull request {number}", url=url)
    if issue["category"] in ("todo", "in_progress", "blocked") and not await sql.is_at_work(tx, **columns):
        await progress.set_status(tx, issue, "in_review")


async def end(tx: Transaction, thread_id: str, *, merged: bool) -> None:
    """Its issue is locked. Work that came after the last push is not counted as merged."""
    pull = await sql.end(tx, thread_id=thread_id, state="merged" if merged else "closed")
    if pull is None:
        return
    name = f"[Pull request {pull['number']}]({pull['url']})"
    if merged:
        await merges.record(tx, pull["session_id"], pull["repo_id"], head=pull["head"])
        await queue(tx, pull["session_id"], repo_id=pull["repo_id"])
        await threads.reply_about(tx, pull["issue_id"], "notice", f"{name} was merged.")
    else:
        await note(tx, pull["issue_id"], f"{name} was closed without merging.", alert="A pull request was closed")


async def settle(tx: Transaction, work: Row, *, stranded: bool) -> None:
    """The machine knows of the merge. If commits missed it, the agent makes them again on a fresh branch."""
    issue = await records.lock_by_id(tx, work["issue_id"])
    await sql.settle(tx, thread_id=work["thread_id"], head=work["head"] if stranded else work["pull_head"])
    if not stranded:
        return
    text = (
        f"Pull request {work['number']} was merged before commit {work['head'][:12]}, which has therefore not landed."
    )
    await threads.reply_about(tx, issue["id"], "notice", text)
    await note(tx, issue["id"], text, alert="Work has not landed")
    role = await identities.role_of(tx, work["sponsor_id"])
    if role and issue["category"] not in statuses.CLOSED:
        again = (
            f"Make the changes that came after {work['pull_head'][:12]} again, on the fresh branch that you now have."
        )
        sponsor = tx.acting_as(tx.actor_id, "system", work["sponsor_id"], role)
        await posting.post(sponsor, issue, {"body": again}, heard_by={work["agent_id"]: "notice"})


async def open_numbers(db: Database, connector_id: str) -> list[int]:
    return list(await sql.open_numbers(db, connector_id=connector_id))


async def next_work(db: Database, connector_id: str) -> Row | None:
    """The queued branch that is due first, with its issue and its latest pull request."""
    work: Row | None = await sql.next_work(db, connector_id=connector_id)
    return work


async def finish(source: queries.Source, work: Row) -> None:
    """It stays queued if it was asked for again meanwhile."""
    await sql.finish(source, **work)


async def postpone(db: Database, work: Row, error: str, seconds: float) -> None:
    await sql.postpone(db, error=error, seconds=seconds, **work)

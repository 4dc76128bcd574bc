"""A repository's reviewer: an agent that reads the delegate's branch before a person does."""

from airside_protocol.problems import Forbidden
from airside_store import actors, queries
from airside_store.agents import access
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import waking

sql = queries.load(__file__)

_REQUEST = """\
Review the work of {delegate} on {key} before a person does. Your worktree has it, and no check has failed on it.

{diffs}

Change no files. Look for faults, for anything that the issue asks and the work leaves out, and for weakened tests.
If something must change, start your last message with @{delegate} and list each point with its file and line. \
Otherwise mention nobody, and say what you checked and what deserves a person's attention."""


async def show(caller: Caller, repo_id: str) -> str:
    return str(await sql.show(caller, id=repo_id))


async def choose(tx: Transaction, repo: Row, name: str | None) -> None:
    if repo["owner_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_owner", "Only the member who added this repository, or an admin, can choose its reviewer.")
    agent_id = name and (await actors.find(tx, name, ("agent",)))["id"]
    if agent_id:
        await access.require(tx, agent_id)
    await sql.choose(tx, id=repo["id"], agent_id=agent_id)
    tx.emit("repo.updated", repo["id"], fields=["reviewer"])


async def call_in(tx: Transaction, issue: Row, task_id: str) -> None:
    """On a locked issue whose delegate has just completed a task. Each head is read once."""
    for due in await sql.due(tx, task_id=task_id):
        sponsor = tx.acting_as(tx.actor_id, "system", due["sponsor_id"], due["role"])
        if access.refusal(sponsor, await access.load(tx, due["reviewer_id"])):
            continue
        if await sql.open_session(tx, issue_id=issue["id"], **due):
            diffs = "\n".join(f"- In {repo}: `git diff {base} {head}`" for repo, base, head in due["diffs"])
            request = _REQUEST.format(delegate=due["delegate"], key=issue["key"], diffs=diffs)
            await waking.wake(sponsor, issue, due["reviewer_id"], "notice", request)

"""Which merges may be asked for, and what follows one: a completed issue, or a conflict for the agent."""

from airside_protocol.landings import Merge
from airside_protocol.problems import Conflict, Forbidden, Problem
from airside_protocol.resources.review import MergeCreate
from airside_store import queries
from airside_store.agents import access
from airside_store.connectors import mandates
from airside_store.database import Caller, Database, Row, Transaction
from airside_store.issues import progress, statuses, waking
from airside_store.issues import records as issues
from airside_store.review import comparing, proposals
from airside_store.sessions import prompts
from airside_store.sessions import records as sessions

sql = queries.load(__file__)


async def machine_of(db: Database, session_id: str) -> Row | None:
    """The machine that ran the session last or, while that is offline, another of its owner's in the same home."""
    machine: Row | None = await sql.machine_of(db, session_id=session_id)
    return machine


async def path_for(db: Database, session_id: str, repo_id: str) -> str | None:
    """Return the repository's path on the machine that has the session's work, if it has one there."""
    path: str | None = await sql.path_for(db, session_id=session_id, repo_id=repo_id)
    return path


async def require_reachable_work(caller: Caller, session: Row, deed: str) -> Row:
    """Refuse unless this member may have the session's machine change its branch now. Return her name and email."""
    await mandates.require_changes(caller, session["issue_id"])
    machine = await machine_of(caller.db, session["id"])
    if machine and not machine["shared"] and machine["owner_id"] != caller.actor_id:
        detail = f"The work is on {machine['name']}, a private machine, so only {machine['owner']} can {deed}."
        raise Forbidden("machine_private", detail)
    facts: Row = await sql.facts(caller, session_id=session["id"])
    if facts["at_work"]:
        raise Conflict("still_working", "The agent is still at work; wait for its task to end, or stop it.")
    return facts


async def prepare(caller: Caller, session: Row, fields: MergeCreate) -> tuple[Row, Merge]:
    """The branch that a member wants merged, and the call for its daemon."""
    await mandates.require_changes(caller, session["issue_id"])
    branch = proposals.choose(await proposals.branches(caller, session["id"]), fields.get("repo"))
    name, facts = branch["name"], await require_reachable_work(caller, session, "merge it")
    proposals.require_unmoved(branch, [fields["head"]])
    if not branch["unmerged"]:
        raise Conflict("already_merged", f"{name} has been merged already.")
    if branch["checks"] in ("failed", "not_run") and not fields.get("despite_checks"):
        unrun = "have not run since files were taken in" if branch["amended"] else "did not run to the end"
        verdict = "failed" if branch["checks"] == "failed" else unrun
        raise Conflict("checks_not_passed", f"The checks of {name} {verdict}; to merge anyway, use --despite-checks.")
    if "\0" in fields.get("message", "") + fields.get("into", ""):
        raise Problem("invalid", "Text cannot contain NUL characters.")
    return branch, Merge(
        session_id=session["id"],
        repo_id=branch["repo_id"],
        member=(facts["name"], facts["email"]),
        reviewed=branch["head"],
        squash=fields.get("squash", False),
        message=fields.get("message", "").strip() or None,
        into=fields.get("into"),
    )


async def send_back(tx: Transaction, session: Row, prompt: str) -> Problem | None:
    """Ask the agent to resolve a conflict, or say why it cannot be asked."""
    session = await sessions.lock(tx, session)
    if problem := access.refusal(tx, await access.load(tx, session["agent_id"])):
        return problem
    if session["issue_id"] is None:
        await prompts.add(tx, session, "notice", prompt)
        return None
    return await waking.wake(
        tx, await issues.lock_by_id(tx, session["issue_id"]), session["agent_id"], "notice", prompt
    )


async def record(
    tx: Transaction,
    session_id: str,
    repo_id: str,
    *,
    head: str | None = None,
    target: str | None = None,
    commit: str | None = None,
) -> bool:
    """Note that the branch was merged as it stood at `head`: by default, as last delivered. False for a repeat.

    The issue is done once the session has nothing left to merge, in any repository, and no live task.
    """
    session = await sessions.lock(tx, await sessions.find(tx, session_id))
    merge = await sql.record(tx, session_id=session_id, repo_id=repo_id, head=head, target=target, commit=commit)
    if merge is None:
        return False
    where = {"issue_id": session["issue_id"], "private_to": session["private_to"]}
    tx.emit("session.merged", session_id, **where, **merge)
    if session["part"] in ("rival", "set_aside"):
        await comparing.settle(tx, session)
    if session["issue_id"] and not await sql.has_more(tx, session_id=session_id):
        issue = await issues.lock_by_id(tx, session["issue_id"])
        if issue["category"] not in statuses.CLOSED:
            await progress.set_status(tx, issue, "done")
    return True

"""What a session's worktrees hold beside its branches: listing it, announcing it, and taking some of it in."""

from airside_protocol.landings import Part, TakeIn
from airside_protocol.problems import Conflict, NotFound, Problem
from airside_protocol.reports import Changes, Delivery
from airside_protocol.resources.review import TakeInCreate
from airside_store import queries
from airside_store.comments import posting
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import records as issues
from airside_store.paging import Window
from airside_store.review import feedback, merges
from airside_store.sessions import records as sessions

sql = queries.load(__file__)

_NAMED_PATHS = 10


async def page(caller: Caller, session_id: str, window: Window) -> str:
    return window.page(await sql.page(caller, session_id=session_id, **window.arguments))


async def add_changes(tx: Transaction, task_id: str, attempt: int, part: Changes) -> None:
    if part.files or part.left_out:
        await sql.add_changes(tx, task_id=task_id, attempt=attempt, **part.model_dump())


async def announce(system: Transaction, task: Row, deliveries: list[Delivery]) -> None:
    """Tell a task's issue that all it produced was left out, and keep the agent from closing the issue unread."""
    issue = await issues.lock_by_id(system, task["issue_id"])
    paths = [path for delivery in deliveries for path in delivery.only_left_out]
    body = (
        f"This task added nothing to the branch, because what the agent wrote was left out: {_listed(paths)}. "
        f"Take it in from the review, or with `airside issue left-out {issue['key']} --take PATH`."
    )
    await posting.post(system, issue, {"body": body}, heard_by={})
    await sql.keep_open(system, task_id=task["id"])


def _listed(paths: list[str]) -> str:
    more = len(paths) - _NAMED_PATHS
    return ", ".join(map(feedback.as_code, paths[:_NAMED_PATHS])) + f" and {more} more" * (more > 0)


async def prepare(caller: Caller, session: Row, fields: TakeInCreate) -> tuple[str, str, TakeIn]:
    """Check a request to take files in. Return its repository's name, its branch's head, and the daemon's call."""
    await merges.require_reachable_work(caller, session, "take files in")
    repo, entries = fields.get("repo", "").lower(), await sql.of_session(caller, session_id=session["id"])
    entries = [entry for entry in entries if repo in ("", entry["repo"].lower(), entry["repo_id"])]
    paths, repos = [path.removeprefix("./").rstrip("/") for path in fields["paths"]], dict[str, str]()
    for path in paths:
        found = [entry for entry in entries if _overlap(path, entry["path"].rstrip("/"))]
        if not found:
            raise NotFound(
                "not_left_out", f"Nothing at '{path}' was left out; `airside issue left-out` lists what was."
            )
        if all(entry["reason"] == "rejected" for entry in found):
            raise Conflict("unsafe_file", f"Git rejects {path} as unsafe, so no branch can hold it as it is.")
        repos |= {entry["repo_id"]: entry["repo"] for entry in found}
    if len(repos) > 1:
        raise Problem("invalid", f"Those paths are in several repositories; name one of {', '.join(repos.values())}.")
    [(repo_id, name)] = repos.items()
    head = await sql.head_of(caller, session_id=session["id"], repo_id=repo_id)
    return name, head, TakeIn(session_id=session["id"], repo_id=repo_id, paths=paths)


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


async def record(tx: Transaction, session: Row, call: TakeIn, former_head: str, parts: list[Part]) -> None:
    """Store the branch as it is with the files taken in. Its checks and approvals were of the former head."""
    session, delivery = await sessions.lock(tx, session), parts[0].delivery
    moved = delivery.model_dump(include={"branch", "base", "head", "changed"})
    delivered = await sql.amend(tx, session_id=session["id"], repo_id=call.repo_id, former=former_head, **moved)
    if delivered is None:
        raise Conflict("head_moved", f"{delivery.branch} changed meanwhile; see what is still left out, and try again.")
    for part in parts:
        changes = part.changes.model_copy(update={"repo_id": call.repo_id})
        await add_changes(tx, delivered["task_id"], delivered["attempt"], changes)
    where = {"issue_id": session["issue_id"], "private_to": session["private_to"]}
    tx.emit("session.amended", session["id"], **where, branch=delivery.branch, head=delivery.head)
    if session["issue_id"]:
        body = f"Took {_listed(call.paths)} into {feedback.as_code(delivery.branch)}."
        await posting.post(tx, await issues.lock_by_id(tx, session["issue_id"]), {"body": body}, heard_by={})

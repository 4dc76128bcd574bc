"""A repository's clones: one path in each home, kept by the member who added it."""

from airside_protocol.problems import Conflict, Forbidden, NotFound, Problem
from airside_protocol.resources.repos import RepoPathSet
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.repos import catalog
from airside_store.tasks import queue

sql = queries.load(__file__)


async def put(tx: Transaction, repo: Row, clone: RepoPathSet) -> None:
    """Add the caller's clone to a repository, or change its path. Either takes on the repository's setup."""
    if repo["url"]:
        raise Problem("invalid", f"{repo['name']} was added by URL, so each machine clones it and it has no path.")
    await catalog.lock(tx)
    if known := await sql.in_home(tx, repo_id=repo["id"], home_id=clone["home_id"]):
        _require_holder(tx, repo, known)
    await write(tx, repo["id"], clone)
    tx.emit("repo.updated", repo["id"], fields=["paths"])


async def write(tx: Transaction, repo_id: str, clone: RepoPathSet) -> bool:
    """Store a clone, and tell whether that changed anything. The caller holds the lock."""
    before = await sql.in_home(tx, repo_id=repo_id, home_id=clone["home_id"])
    place = {"repo_id": repo_id, "home_id": clone["home_id"], "path": clone["path"]}
    changed = await sql.write(tx, **place, file=clone.get("file"), has_read="file" in clone)
    if before is None:
        await queue.paths_changed(tx, repo_id)
    return bool(changed)


async def follow_move(tx: Transaction, clone: RepoPathSet, old_paths: list[str], name: str | None) -> None:
    """Point the caller's repositories at a clone that has moved here. A new `name` asks for a new repository."""
    for moved in await sql.move(tx, home_id=clone["home_id"], path=clone["path"], old_paths=old_paths, name=name):
        tx.emit("repo.updated", moved["repo_id"], fields=["paths"])


async def withdraw(tx: Transaction, repo: Row, path_id: str) -> None:
    """Stop running the repository's tasks in one home. Its branches stay in that clone."""
    await catalog.lock(tx)
    known = await sql.find(tx, repo_id=repo["id"], id=path_id)
    if known is None:
        raise NotFound("path_not_found", f"{repo['name']} has no such path; `airside repo show` lists its paths.")
    if not tx.is_admin:
        _require_holder(tx, repo, known)
    if await sql.in_use(tx, repo_id=repo["id"], home_id=known["home_id"]):
        raise Conflict("repo_in_use", f"A task is at work in {known['path']}; stop it first.")
    await sql.withdraw(tx, repo_id=repo["id"], home_id=known["home_id"])
    await queue.paths_changed(tx, repo["id"])
    tx.emit("repo.updated", repo["id"], fields=["paths"])


def _require_holder(tx: Transaction, repo: Row, known: Row) -> None:
    if tx.actor_id not in (known["member_id"], repo["owner_id"]):
        raise Forbidden("not_owner", "Only the member who added this path, or the repository, can change it.")

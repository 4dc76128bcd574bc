"""Finding, changing and removing repositories."""

from airside_protocol import hosts, remotes
from airside_protocol.problems import Conflict, Forbidden, NotFound, Problem
from airside_protocol.repo_file import clean_folder
from airside_protocol.resources.repos import RepoPatch
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.repos import secrets

sql = queries.load(__file__)


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    repo: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if repo is None:
        raise NotFound("repo_not_found", f"No repository is called '{reference}'; add it with `airside repo add`.")
    return repo


async def lock(tx: Transaction) -> None:
    """Wait for every other change to the workspace's repositories, so that one clone is never added as two."""
    await sql.lock(tx)


def may_change(tx: Transaction, repo: Row) -> bool:
    """Tell whether the caller may change its settings.

    Its commands run on machines, so an admin keeps out of one that has a path on another member's private machine.
    """
    return bool(repo["owner_id"] == tx.actor_id or (tx.is_admin and not repo["on_private_machine"]))


def _require_owner(tx: Transaction, repo: Row) -> None:
    if not may_change(tx, repo):
        raise Forbidden("not_owner", "Only the member who added this repository can change it.")


async def update(tx: Transaction, repo: Row, fields: RepoPatch) -> None:
    """Change its settings. A member who may not can still set `setup_env`, for their own private machines."""
    await lock(tx)
    if fields.keys() == {"setup_env"} and not may_change(tx, repo):
        await secrets.merge(tx, repo["id"], tx.actor_id, fields["setup_env"])
    else:
        _require_owner(tx, repo)
        await write(tx, repo, fields)
    tx.emit("repo.updated", repo["id"], fields=sorted(fields))


async def write(tx: Transaction, repo: Row, fields: RepoPatch) -> None:
    """Store settings. The caller holds the lock, and has checked who may change them."""
    changes = fields.copy()
    variables = changes.pop("setup_env", {})
    if "folder" in changes:
        changes["folder"] = clean_folder(changes["folder"])
    if "remote" in changes:
        changes["remote"] = clean_remote(changes["remote"])
    if "allowed_hosts" in changes:
        changes["allowed_hosts"] = list(dict.fromkeys(map(hosts.clean, changes["allowed_hosts"])))
    await sql.update(tx, id=repo["id"], changes=changes)
    if variables:
        await secrets.merge(tx, repo["id"], repo["owner_id"], variables)


def clean_remote(remote: str | None) -> str | None:
    """Return a remote as it is stored: in one spelling, and with no credentials."""
    identity = remotes.identify(remote) if remote else None
    if remote and not identity:
        raise Problem("invalid", "A remote is a git URL, such as git@example.com:team/app.git, or an absolute path.")
    return identity


async def remove(tx: Transaction, repo: Row) -> None:
    """Remove it with its secrets. Its branches and their history stay."""
    if not tx.is_admin:
        _require_owner(tx, repo)
    if await sql.in_use(tx, id=repo["id"]):
        raise Conflict("repo_in_use", f"A task is at work in {repo['name']}; stop it first.")
    await sql.remove(tx, id=repo["id"])
    tx.emit("repo.deleted", repo["id"])

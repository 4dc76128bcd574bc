"""Adding, changing and removing repositories."""

import re

from airside_protocol.problems import Conflict, Forbidden, NotFound, Problem
from airside_protocol.repo_file import clean_folder
from airside_protocol.resources.repos import RepoCreate, RepoPatch
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import Window, as_id
from airside_store.repos import secrets

sql = queries.load(__file__)

_REMOTE = re.compile(r"(https?|ssh|git|file)://[^\s-]\S*|\w[\w.-]*@\w[\w.-]*:[^\s-]\S*")


async def page(caller: Caller, window: Window) -> str:
    return window.page(await sql.page(caller, **window.arguments))


async def find(caller: Caller, reference: str) -> Row:
    repo: Row | None = await sql.find(caller, name=reference.strip(), id=as_id(reference))
    if repo is None:
        raise NotFound("repo_not_found", f"No repository is called '{reference}'; add it with `airside repo add`.")
    return repo


def _check_url(url: str) -> None:
    if not _REMOTE.fullmatch(url):
        raise Problem("invalid", "A repository's URL starts with https://, ssh://, git://, file:// or user@host:.")
    if re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@", url):
        raise Problem("invalid", "Every member can see a repository's URL; keep credentials in git on the machine.")


async def add(tx: Transaction, fields: RepoCreate) -> str:
    """Adding the same source again changes that repository."""
    url, path = fields.get("url"), fields.get("path")
    if url is not None:
        _check_url(url)
    settings: RepoPatch = {k: v for k, v in fields.items() if k in RepoPatch.__annotations__}  # type: ignore[assignment]
    source = {"url": url, "path": path, "home_id": fields.get("home_id")}
    if repo_id := await sql.by_source(tx, **source):
        if settings:
            await update(tx, await find(tx, repo_id), settings)
        return str(repo_id)
    folder = re.split(r"[/:]", (url or path or "").rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    name = fields.get("name") or await sql.free_name(tx, name=folder[:90] or "repo")
    repo_id = await sql.add(tx, name=name, **source)
    await _write(tx, await find(tx, repo_id), settings)
    tx.emit("repo.created", repo_id)
    return str(repo_id)


def _require_owner(tx: Transaction, repo: Row) -> None:
    """Its commands run on machines, so an admin keeps out of one that lives on another member's machine."""
    if repo["owner_id"] != tx.actor_id and not (tx.is_admin and not repo["on_private_machine"]):
        raise Forbidden("not_owner", "Only the member who added this repository can change it.")


async def update(tx: Transaction, repo: Row, fields: RepoPatch) -> None:
    _require_owner(tx, repo)
    await _write(tx, repo, fields)
    tx.emit("repo.updated", repo["id"], fields=sorted(fields))


async def _write(tx: Transaction, repo: Row, fields: RepoPatch) -> None:
    changes = fields.copy()
    variables = changes.pop("setup_env", {})
    if "folder" in changes:
        changes["folder"] = clean_folder(changes["folder"])
    await sql.update(tx, id=repo["id"], changes=changes, new_secrets=bool(variables))
    if variables:
        await secrets.merge(tx, repo["id"], repo["owner_id"], variables)


async def remove(tx: Transaction, repo: Row) -> None:
    """Its branches and their history stay."""
    if not tx.is_admin:
        _require_owner(tx, repo)
    if await sql.in_use(tx, id=repo["id"]):
        raise Conflict("repo_in_use", f"A task is at work in {repo['name']}; stop it first.")
    await sql.remove(tx, id=repo["id"])
    tx.emit("repo.deleted", repo["id"])

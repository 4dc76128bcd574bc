"""Adding a repository, or recognising it as one that is listed already."""

import re
from pathlib import PurePosixPath

from airside_protocol.problems import Problem
from airside_protocol.repo_file import clean_folder
from airside_protocol.resources.repos import RepoCreate, RepoPatch, RepoPathSet
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.repos import catalog, paths

sql = queries.load(__file__)

_URL = re.compile(r"(https?|ssh|git|file)://[^\s-]\S*|\w[\w.-]*@\w[\w.-]*:[^\s-]\S*")


async def add(tx: Transaction, fields: RepoCreate) -> str:
    """Return the id of the repository that the request describes, which is made if none is listed.

    A listed one keeps its settings, unless a member who may change them adds one of its paths again.
    """
    clone = _check_source(fields)
    await catalog.lock(tx)
    if clone and fields.get("moved_from"):
        await paths.follow_move(tx, clone, fields["moved_from"], fields.get("name"))
    remote = catalog.clean_remote(fields.get("remote"))
    source = {"url": fields.get("url"), "path": fields.get("path"), "home_id": fields.get("home_id")}
    listed = _by_folder(tx, await sql.of_source(tx, **source, remote=remote, name=_name(fields)), fields)
    if listed is None:
        return await _create(tx, fields, clone)

    repo = await catalog.find(tx, listed["id"])
    if clone and await paths.write(tx, repo["id"], clone):
        tx.emit("repo.updated", repo["id"], fields=["paths"])
    if changes := _changes(tx, repo, fields, is_here=listed["is_here"]):
        await catalog.update(tx, repo, changes)
    return str(repo["id"])


def _check_source(fields: RepoCreate) -> RepoPathSet | None:
    """Refuse a request that does not name one source. Return its clone, if it has one."""
    has_path, has_url = bool(fields.get("path")), "url" in fields
    if has_path != ("home_id" in fields) or has_url == (has_path or "remote" in fields):
        raise Problem("invalid", "Give a url, or run `airside repo add PATH` on the machine that has the path.")
    if has_url and not _URL.fullmatch(fields["url"]):
        raise Problem("invalid", "A repository's URL starts with https://, ssh://, git://, file:// or user@host:.")
    if has_url and re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/@]*@", fields["url"]):
        raise Problem("invalid", "Every member can see a repository's URL; keep credentials in git on the machine.")
    if not has_path:
        return None
    clone: RepoPathSet = {"path": fields["path"], "home_id": fields["home_id"]}
    if "file" in fields:
        clone["file"] = fields["file"]
    return clone


def _name(fields: RepoCreate) -> str:
    """Return the name that was asked for, or else the last part of the folder or the source."""
    source = clean_folder(fields.get("folder")) or fields.get("url") or fields.get("path") or fields.get("remote") or ""
    last_part = re.split(r"[/:]", source.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    return fields.get("name") or last_part[:90] or "repo"


def _by_folder(tx: Transaction, listed: list[Row], fields: RepoCreate) -> Row | None:
    """Choose among the repositories of one source. Each folder of a monorepo may be a repository of its own."""
    if "folder" in fields:
        return next((repo for repo in listed if repo["folder"] == clean_folder(fields["folder"])), None)
    here = PurePosixPath(fields.get("within", ""))
    if around := [repo for repo in listed if here.is_relative_to(repo["folder"] or "")]:
        return max(around, key=lambda repo: len(repo["folder"] or ""))
    below = [repo for repo in listed if PurePosixPath(repo["folder"]).is_relative_to(here)]
    if len(below) != 1:
        return None
    # The only one stands for the whole source, unless its owner is adding the root beside it.
    [only] = below
    is_beside = "within" not in fields and only["owner_id"] == tx.actor_id and (only["is_here"] or "url" in fields)
    return None if is_beside and not fields.get("moved_from") and not only["is_named"] else only


def _settings(fields: RepoCreate) -> RepoPatch:
    return {k: v for k, v in fields.items() if k in RepoPatch.__annotations__}  # type: ignore[return-value]


def _changes(tx: Transaction, repo: Row, fields: RepoCreate, *, is_here: bool) -> RepoPatch:
    """Return what adding a listed repository again may change in it."""
    changes = _settings(fields)
    if not catalog.may_change(tx, repo):
        return {"setup_env": changes["setup_env"]} if changes.get("setup_env") else {}
    if not is_here:
        return {}
    changes.pop("folder", None)
    # It learns its remote once, so that a clone of a fork does not rename it.
    if repo["remote"] or not changes.get("remote"):
        changes.pop("remote", None)
    return changes


async def _create(tx: Transaction, fields: RepoCreate, clone: RepoPathSet | None) -> str:
    name = fields.get("name") or await sql.free_name(tx, name=_name(fields))
    repo = await sql.create(tx, name=name, url=fields.get("url"))
    await catalog.write(tx, repo, _settings(fields))
    if clone:
        await paths.write(tx, repo["id"], clone)
    tx.emit("repo.created", repo["id"])
    return str(repo["id"])

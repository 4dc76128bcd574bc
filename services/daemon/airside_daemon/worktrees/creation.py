"""Makes a new worktree. It has a git folder of its own, and borrows objects that it cannot write."""

import asyncio
import contextlib
import os
import re
import tempfile
import time
from collections.abc import Awaitable
from functools import partial
from pathlib import Path

from airside_daemon.worktrees import large_files, lending, spares
from airside_daemon.worktrees.clone_view import CloneView, expanded, view_of, without_credentials
from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.git import Git, GitFailed, config_text, lines, write_git_folder
from airside_daemon.worktrees.inside import agent_email
from airside_daemon.worktrees.origins import Checkout, Remote, origin_of
from airside_daemon.worktrees.refs import HEADS, Refs

_PARALLEL = {"checkout.workers": "0", "checkout.thresholdForParallelism": "1000"}
_CONVERSIONS = ("core.autocrlf", "core.eol", "core.ignorecase", "core.precomposeunicode")
_PRE_PUSH = b"""#!/bin/sh
[ "$1" = "$2" ] || { echo "Do not push to $1: Airside delivers the branch when the task ends." >&2; exit 1; }
"""


async def create_worktree(
    origin: Checkout | Remote, record: Record, path: Path, notes: list[str], refs: Refs | None = None
) -> None:
    """Check out the record's head at `path`, and set its `history` and `sparse`. `refs` saves another look."""
    refs = refs or await origin.look()
    view = view_of(refs, await origin.settings(), origin.mirror.shallow, record)
    record.sparse = await origin.sparse()
    lending.open_loan(record, path)
    await _make(origin, record, path, notes, view, refs)
    lending.keep_view(record, view)


async def rebuild_git_folder(folder: SessionFolder, record: Record) -> Path | None:
    """Give the worktree a new `.git` at the record's head, touching no file. Return where the old one was put."""
    git_folder, aside = folder.work / record.name / ".git", None
    origin = origin_of(record.repo)
    lending.open_loan(record, git_folder.parent)
    view = lending.last_view(record)
    view.shallow = origin.mirror.shallow
    with tempfile.TemporaryDirectory(dir=folder.root) as scratch:
        fresh = Path(scratch, record.name)
        await _make(origin, record, fresh, [], view, None)
        if os.path.lexists(git_folder):
            aside = git_folder.rename(folder.root / f"{record.name}.{time.time_ns()}.git")
        (fresh / ".git").rename(git_folder)
    folder.save(record)
    return aside


async def _make(
    origin: Checkout | Remote, record: Record, path: Path, notes: list[str], view: CloneView, refs: Refs | None
) -> None:
    lend = partial(lending.lend, origin.mirror, record, {record.head, record.start, record.target_tip}, refs)
    if origin.mirror.is_partial:  # checking out fetches files, which are lent too
        await _check_out(origin, record, path)
        await lend()
    else:
        await _together(lend(), _check_out(origin, record, path))
    _furnish(path / ".git", record, view)
    if not (path / ".gitmodules").is_file():
        return
    # They are fetched with the member's credentials, so an agent must not choose from where.
    if await origin.mirror("diff-tree", "--name-only", record.start, record.head, "--", ".gitmodules"):
        notes.append("The branch changes .gitmodules, so its submodules are left for the agent to check out.")
        return
    git = Git(path, config=_PARALLEL | _signed_in(await origin.settings()))
    await _add_submodules(git, origin.path if isinstance(origin, Checkout) else None)


async def _together(*steps: Awaitable[None]) -> None:
    """Run the steps at once, and raise a failure only when all have ended."""
    for outcome in await asyncio.gather(*steps, return_exceptions=True):
        if outcome:
            raise outcome


async def _check_out(origin: Checkout | Remote, record: Record, path: Path) -> None:
    """Write the files, and the part of `.git` that decides how they look."""
    members = await origin.settings()
    converting = {key: members[key] for key in _CONVERSIONS if key in members}
    default_ignores = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    ignore_files = [Path(members.get("core.excludesfile", default_ignores)).expanduser()]
    settings = converting | {
        "core.bare": "false",
        "user.name": record.agent,
        "user.email": agent_email(record.agent),
        "commit.gpgsign": "false",
        "gc.auto": "0",
        **(large_files.FILTER if record.large_files else {}),
    }
    attributes = b""
    if isinstance(origin, Checkout):
        ignore_files.append(origin.common_dir / "info/exclude")
        with contextlib.suppress(FileNotFoundError):
            attributes = (origin.common_dir / "info/attributes").read_bytes()
    withheld = "".join("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name) + "\n" for name in record.copied)
    ignored = b"".join(file.read_bytes() + b"\n" for file in ignore_files if file.is_file()) + os.fsencode(withheld)
    contents = {"info/attributes": attributes, "info/exclude": ignored}
    if record.sparse:
        settings |= {"core.sparseCheckout": "true", "core.sparseCheckoutCone": str(record.sparse.cone).lower()}
        contents["info/sparse-checkout"] = record.sparse.patterns.encode()

    async def check_out(folder: Path, commit: str, present: str | None = None) -> None:
        write_git_folder(folder / ".git", record.branch, settings, contents, sha256=len(commit) == 64)
        if record.large_files:
            await large_files.supply(origin, commit, folder)
        if commit != present:
            git = Git(folder, {"GIT_OBJECT_DIRECTORY": str(origin.objects)}, {**origin.mirror.config, **_PARALLEL})
            await git("read-tree", "-u", "--reset", commit)

    if record.large_files:
        await check_out(path, record.head)
    else:
        conversions = converting, attributes, record.sparse
        await check_out(path, record.head, await spares.take(origin.mirror, record.head, conversions, path))
        spares.stock(origin.mirror, record.base, conversions, partial(check_out, commit=record.base))


def _furnish(git_folder: Path, record: Record, view: CloneView) -> None:
    """Give a new `.git` its objects, refs and remotes."""
    target = {HEADS + record.target: record.target_tip} if record.target else {}
    refs = {**view.refs, **target, HEADS + record.branch: record.head}
    files = {
        "objects/info/alternates": bytes(lending.borrowed_objects(record)) + b"\n",
        "packed-refs": lines(f"{commit} {name}" for name, commit in sorted(refs.items())),
        "hooks/pre-push": _PRE_PUSH,
        **{name: lines([f"ref: {ref}"]) for name, ref in view.aliases.items()},
        **({"shallow": view.shallow.encode()} if view.shallow else {}),
    }
    for name, content in files.items():
        (git_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (git_folder / name).write_bytes(content)
    (git_folder / "hooks/pre-push").chmod(0o755)
    with (git_folder / "config").open("ab") as config:
        config.write(config_text(view.settings.items()))


def _signed_in(members: dict[str, str]) -> dict[str, str]:
    """Return settings that reach origin's server with the credentials in its URL, which are written nowhere."""
    url = expanded(members.get("remote.origin.url", ""), members)
    server, bare_server = ("/".join(each.split("/")[:3]) + "/" for each in (url, without_credentials(url)))
    return {f"url.{server}.insteadOf": bare_server} if server != bare_server else {}


async def _add_submodules(git: Git, checkout: Path | None) -> None:
    """From the member's own copy where there is one: it needs no network, and has their unpushed commits."""
    if not (git.cwd / ".gitmodules").is_file():
        return
    declared = await git.attempt("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for entry in os.fsdecode(declared.stdout).split("\0")[:-1]:
        key, _, path = entry.partition("\n")
        fetching = git.using(GIT_LITERAL_PATHSPECS="1")
        if not (await fetching("ls-files", "-t", "--stage", "--", path)).startswith("H 160000"):  # S if not in the cone
            continue
        local = checkout / path if checkout and (checkout / path / ".git").exists() else None
        if local and checkout and local.resolve().is_relative_to(checkout.resolve()):
            # A file URL makes git copy the objects, where a plain path would link them.
            own_copy = {f"{key.removesuffix('.path')}.url": local.as_uri(), "protocol.file.allow": "always"}
            fetching = fetching.using(own_copy)
        done = await fetching.attempt("submodule", "update", "--init", "--checkout", "--", path)
        if done.returncode:
            raise GitFailed(f"The submodule {path} could not be checked out", done.stderr)
        inner = Git(git.cwd / path)
        if (inner.cwd / ".git").exists():
            await inner("update-ref", "refs/airside/pinned", "HEAD")
            await _add_submodules(inner, local)

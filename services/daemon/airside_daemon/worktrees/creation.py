"""Makes a new worktree. It has a git folder of its own, and borrows the mirror's objects, which it cannot write."""

import contextlib
import os
import re
import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

from airside_daemon.worktrees import large_files, spares
from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.git import Git, GitFailed, write_git_folder
from airside_daemon.worktrees.inside import agent_email, target_refs
from airside_daemon.worktrees.origins import Checkout, Remote, origin_of
from airside_daemon.worktrees.refs import HEADS

_PARALLEL = {"checkout.workers": "0", "checkout.thresholdForParallelism": "1000"}


async def create_worktree(origin: Checkout | Remote, record: Record, path: Path, notes: list[str]) -> None:
    members = await origin.settings()
    settings = dict(members)
    url = settings.pop("remote.origin.url", None)
    default_ignores = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
    ignore_files = [Path(settings.pop("core.excludesfile", default_ignores)).expanduser()]
    settings |= {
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
    refs = {**dict.fromkeys(target_refs(record), record.target_tip), HEADS + record.branch: record.head}
    withheld = "".join("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", name) + "\n" for name in record.copied)
    ignored = b"".join(file.read_bytes() + b"\n" for file in ignore_files if file.is_file()) + os.fsencode(withheld)
    contents = {
        "objects/info/alternates": bytes(origin.objects) + b"\n",
        "packed-refs": os.fsencode("".join(f"{commit} {name}\n" for name, commit in refs.items())),
        "info/attributes": attributes,
        "info/exclude": ignored,
    }

    async def check_out(folder: Path, commit: str, present: str | None = None) -> None:
        write_git_folder(folder / ".git", record.branch, settings, contents, sha256=len(commit) == 64)
        (folder / ".git/shallow").unlink(missing_ok=True)
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(origin.mirror.cwd / "shallow", folder / ".git/shallow")
        if record.large_files:
            await large_files.supply(origin, commit, folder)
        if commit != present:
            await Git(folder, config=_PARALLEL)("read-tree", "-u", "--reset", commit)

    if record.large_files:
        await check_out(path, record.head)
    else:
        conversions = members, attributes
        await check_out(path, record.head, await spares.take(origin.mirror, record.head, conversions, path))
        spares.stock(origin.mirror, record.base, conversions, partial(check_out, commit=record.base))
    git = Git(path, config=_PARALLEL)
    if not (path / ".gitmodules").is_file():
        return
    # They are fetched with the member's credentials, so an agent must not choose from where.
    if await git("diff-tree", "--name-only", record.start, record.head, "--", ".gitmodules"):
        notes.append("The branch changes .gitmodules, so its submodules are left for the agent to check out.")
        return
    with_remote = git.using({"remote.origin.url": url}) if url else git  # relative submodule URLs start from it
    await _add_submodules(with_remote, origin.path if isinstance(origin, Checkout) else None)


async def rebuild_git_folder(folder: SessionFolder, record: Record) -> Path | None:
    """Give the worktree a new `.git` at the record's head, touching no file. Return where the old one was put."""
    git_folder, aside = folder.work / record.name / ".git", None
    with tempfile.TemporaryDirectory(dir=folder.root) as scratch:
        fresh = Path(scratch, record.name)
        await create_worktree(origin_of(record.repo), record, fresh, [])
        if os.path.lexists(git_folder):
            aside = git_folder.rename(folder.root / f"{record.name}.{time.time_ns()}.git")
        (fresh / ".git").rename(git_folder)
    return aside


async def _add_submodules(git: Git, checkout: Path | None) -> None:
    """From the member's own copy where there is one: it needs no network, and has their unpushed commits."""
    if not (git.cwd / ".gitmodules").is_file():
        return
    declared = await git.attempt("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for entry in os.fsdecode(declared.stdout).split("\0")[:-1]:
        key, _, path = entry.partition("\n")
        fetching = git.using(GIT_LITERAL_PATHSPECS="1")
        if not (await fetching("ls-files", "--stage", "--", path)).startswith("160000"):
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

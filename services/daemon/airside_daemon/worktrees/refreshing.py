"""Brings a worktree that an agent has had up to date with its record and with the member's clone."""

from pathlib import Path

from airside_daemon.worktrees import inside, large_files, lending, packs
from airside_daemon.worktrees.clone_view import CloneView, view_of
from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.git import GitFailed, lines
from airside_daemon.worktrees.origins import Checkout, Remote
from airside_daemon.worktrees.refs import HEADS, REMOTES, Refs
from airside_daemon.worktrees.shell import ShellGit


async def refresh(folder: SessionFolder, origin: Checkout | Remote, refs: Refs, record: Record, former: Record) -> None:
    """Check out the record's head if it has moved from `former`'s, and show the member's refs as they are now."""
    path, mirror = folder.work / record.name, origin.mirror
    moved = record.head if record.head != former.head else None
    view = view_of(refs, await origin.settings(), mirror.shallow, record)
    shown = lending.last_view(record)
    if view == shown and not moved and record.branch == former.branch and lending.has_loan(record):
        return
    if mirror.is_partial:  # the sandbox may have no right to fetch the files that have changed
        for commit in {record.head, record.target_tip} - {former.head, former.target_tip}:
            await mirror.attempt("diff-tree", "-r", "--shortstat", former.target_tip, commit)
    lending.open_loan(record, path)
    await lending.lend(mirror, record, {record.start, record.target_tip, moved or record.start}, refs)
    if not lending.has_loan(former):
        await _leave_mirror(folder, record, lending.borrowed_objects(former))
        shown = CloneView(refs={f"{REMOTES}origin/{former.target}": ""} if former.target else {})
    if moved and record.large_files:
        await large_files.supply(origin, moved, path)
    if moved or record.branch != former.branch:
        await inside.follow(folder, record, former.branch, moved)
    if view != shown:
        async with inside.git_in(folder, record) as git:
            await _show(git, record, shown, view)
        lending.keep_view(record, view)


async def _leave_mirror(folder: SessionFolder, record: Record, mirrors_objects: Path) -> None:
    """Make a worktree of an older version borrow its own folder, once it has copied what only the mirror holds."""
    given = lending.given_file(record).read_bytes()
    held = (*packs.REACHABLE, "--all", "--indexed-objects")
    async with inside.git_in(folder, record, [mirrors_objects]) as git:
        done = await git.attempt(*held, "--reflog", stdin=given)  # fails if the mirror has pruned an old start
        listing = await git.output(*held, stdin=given) if done.returncode else done.stdout
        if listing:
            await git("pack-objects", "-q", ".git/objects/pack/pack", stdin=listing)
        await _write(git, "objects/info/alternates", bytes(lending.borrowed_objects(record)) + b"\n")


async def _write(git: ShellGit, name: str, content: bytes) -> None:
    """Write a file of the git folder from inside the sandbox, since the agent may have put a link there."""
    done = await git.shell.run(f"cat >.git/{name}", content)
    if done.returncode:
        raise GitFailed(f".git/{name} could not be written in {git.cwd}", done.stderr)


async def _show(git: ShellGit, record: Record, old: CloneView, new: CloneView) -> None:
    """Apply what has changed in the member's clone. What the agent has changed itself may refuse, and stays."""
    if new.shallow != old.shallow:
        await (_write(git, "shallow", new.shallow.encode()) if new.shallow else git.remove("shallow"))
    for name in old.aliases.keys() - new.aliases.keys():
        await git.attempt("symbolic-ref", "--delete", name)
    for key in old.settings.keys() - new.settings.keys():
        await git.attempt("config", "--unset-all", key)
    await _update_refs(git, _ref_changes(record, old, new))
    for name, ref in new.aliases.items() - old.aliases.items():
        await git.attempt("symbolic-ref", name, ref)
    for key, value in new.settings.items() - old.settings.items():
        await git.attempt("config", "--replace-all", key, value)


async def _update_refs(git: ShellGit, changes: list[str]) -> None:
    """Make each change that can be made. Git makes all or none, so a batch that it refuses is halved."""
    is_refused = changes and (await git.attempt("update-ref", "--no-deref", "--stdin", stdin=lines(changes))).returncode
    if is_refused and len(changes) > 1:
        await _update_refs(git, changes[: len(changes) // 2])
        await _update_refs(git, changes[len(changes) // 2 :])


def _ref_changes(record: Record, old: CloneView, new: CloneView) -> list[str]:
    """Return commands for `git update-ref`. Only the target and the remotes' branches override the agent's own."""
    changes = []
    for name in [*(old.refs.keys() - new.refs.keys()), *new.refs]:
        was, now = old.refs.get(name), new.refs.get(name)
        if was == now or name == HEADS + record.branch:
            continue
        is_forced = name.startswith(REMOTES) or name == f"{HEADS}{record.target}"
        expected = "" if is_forced else f" {was or '0' * len(record.head)}"
        changes.append(f"update {name} {now}{expected}" if now else f"delete {name}{expected}")
    return changes

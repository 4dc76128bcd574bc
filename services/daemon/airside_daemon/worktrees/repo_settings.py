"""Completes a repository's settings from the `airside.toml` on its target branch."""

from pathlib import Path

from airside_daemon.worktrees.git import Git
from airside_protocol import repo_file
from airside_protocol.briefs import RepoBrief
from airside_protocol.failures import AttemptFailed
from airside_protocol.problems import Problem

_last_read: dict[Path, tuple[str, bytes]] = {}
"""By mirror, a commit and its file. Most sessions start from the same commit as the one before."""


async def effective(repo: RepoBrief, mirror: Git, commit: str | None) -> RepoBrief:
    """Return `repo` with each setting that it leaves empty taken from the file in `commit`."""
    if commit is None:
        return repo
    try:
        file = repo_file.parse(await _read(mirror, commit))
    except Problem as problem:
        raise AttemptFailed("prepare_failed", f"{repo.name}, at commit {commit[:10]}: {problem}") from None
    unset = {name for name, value in repo if value in (None, [])}
    return repo.model_copy(update=file.model_dump(include=unset))


async def _read(mirror: Git, commit: str) -> bytes:
    read_at, content = _last_read.get(mirror.cwd, (None, b""))
    if read_at != commit:
        answer = await mirror.output(
            "cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=f"{commit}:{repo_file.NAME}\n".encode()
        )
        kind, _, content = answer.removesuffix(b"\n").partition(b"\n")
        if kind != b"blob" and not kind.endswith(b" missing"):
            raise Problem("invalid", f"{repo_file.NAME} is not a file, nor a link to one in the repository.")
        _last_read[mirror.cwd] = commit, content
    return content

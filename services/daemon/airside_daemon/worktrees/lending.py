"""Lends each worktree the history that its session may read."""

import os
from pathlib import Path

from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.origins import mirror_path, mirrors_root


def borrowed_objects(record: Record) -> Path:
    """Return the object folder that the worktree reads, and that its sandbox must show."""
    return mirrors_root() / record.history if record.history else mirror_path(record.repo) / "objects"


def given_file(record: Record) -> Path:
    """Return a file that names all that the worktree was given, as `^<id>` lines for `git rev-list --stdin`."""
    path = borrowed_objects(record) / "info/given"
    return path if path.exists() else Path(os.devnull)

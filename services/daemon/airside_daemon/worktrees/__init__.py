"""A session's worktrees: preparing them, delivering their work, merging it and cleaning up."""

from airside_daemon.worktrees.cleanup import clean_up
from airside_daemon.worktrees.delivery import Handover, checkpoint, deliver
from airside_daemon.worktrees.folder import SessionFolder
from airside_daemon.worktrees.merging import mark_merged, merge, publish
from airside_daemon.worktrees.preparation import Worktree, Worktrees, prepare

__all__ = [
    "Handover",
    "SessionFolder",
    "Worktree",
    "Worktrees",
    "checkpoint",
    "clean_up",
    "deliver",
    "mark_merged",
    "merge",
    "prepare",
    "publish",
]

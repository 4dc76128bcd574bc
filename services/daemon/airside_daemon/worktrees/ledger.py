"""What Airside remembers about a worktree's files that are not on its branch."""

import json
from pathlib import Path
from typing import Self

from pydantic import Field

from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_protocol.reports import LeftOut
from airside_protocol.wire import Message


class Ledger(Message):
    """Kept beside the worktree's record, where the agent cannot reach it. Times are in nanoseconds."""

    listing: list[LeftOut] = Field(default_factory=list)
    """What the last save left out, as the review shows it."""
    announced: dict[str, int] = Field(default_factory=dict)
    """The left-out paths that hold files of the agent's own, each with the time of its newest when that was said."""
    taken: list[str] = Field(default_factory=list)
    """The paths that a member took in."""
    made_by_checks: list[str] = Field(default_factory=list)
    """The part of `Record.made` that is not the setup's."""
    set_up_at: int | None = None
    check_runs: list[tuple[int, int]] = Field(default_factory=list)
    """When each round of checks began and ended."""

    @classmethod
    def of(cls, folder: SessionFolder, record: Record) -> Self:
        try:
            return cls.model_validate(json.loads(_file(folder, record).read_bytes()))
        except FileNotFoundError:
            return cls()

    def save(self, folder: SessionFolder, record: Record) -> None:
        """Write it with the json module, which can spell file names that are not valid UTF-8."""
        draft = _file(folder, record).with_suffix(".draft")
        draft.parent.mkdir(exist_ok=True)
        draft.write_text(json.dumps(self.model_dump()), encoding="ascii")
        draft.replace(_file(folder, record))


def _file(folder: SessionFolder, record: Record) -> Path:
    return folder.root / "ledgers" / f"{record.name}.json"

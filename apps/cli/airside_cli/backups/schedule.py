"""The backups that `airside up` takes by itself: on a schedule, and before it migrates."""

import contextlib
import math
import os
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from airside_chassis.home import home, write_private
from airside_cli.backups import archive
from airside_cli.stack import state
from airside_protocol.problems import Problem

Kind = Literal["scheduled", "before-upgrade"]
_STAMP = "%Y%m%dT%H%M%S.%fZ"


def _number(name: str, default: float) -> float:
    text = os.environ.get(name) or str(default)
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)) and 0 <= number <= 100_000:
            return number
    raise Problem("invalid", f"{name} is {text!r}: set it to a number from 0 to 100000.")


def _flag(name: str) -> bool:
    text = (os.environ.get(name) or "true").lower()
    if text not in ("true", "false", "1", "0"):
        raise Problem("invalid", f"{name} is {text!r}: set it to true or false.")
    return text in ("true", "1")


@dataclass
class Schedule:
    folder: Path
    every: timedelta
    keep: timedelta
    with_key: bool
    before_upgrade: bool

    @classmethod
    def from_environment(cls) -> "Schedule":
        return cls(
            folder=home() / Path(os.environ.get("AIRSIDE_BACKUP_FOLDER") or "backups").expanduser(),
            every=timedelta(hours=_number("AIRSIDE_BACKUP_EVERY_HOURS", 24)),
            keep=timedelta(days=_number("AIRSIDE_BACKUP_KEEP_DAYS", 7)),
            with_key=_flag("AIRSIDE_BACKUP_WITH_KEY"),
            before_upgrade=_flag("AIRSIDE_BACKUP_BEFORE_UPGRADE"),
        )

    def taken(self, kind: Kind) -> list[tuple[datetime, Path]]:
        """Oldest first. Files with other names are not ours to count or delete."""
        found = []
        for path in self.folder.glob(f"airside-{kind}-*.zip"):
            with contextlib.suppress(ValueError):
                found.append((datetime.strptime(path.name, f"airside-{kind}-{_STAMP}.zip").replace(tzinfo=UTC), path))
        return sorted(found)

    def next_due(self) -> datetime:
        """Counted from the last backup, or the home's making, so that a machine that sleeps still gets its turn."""
        made = datetime.fromtimestamp((state.folder() / "secrets.json").stat().st_mtime, UTC)
        return max((time for time, _ in self.taken("scheduled")), default=made) + self.every

    def take(self, kind: Kind, database_url: str, secret_key: str, now: datetime) -> Path:
        """Pruning comes first too: a disk that old backups have filled must not stay full."""
        path = self.folder / f"airside-{kind}-{now.strftime(_STAMP)}.zip"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._prune(now)
            self._require_room()
            archive.write(path, database_url, secret_key, with_key=self.with_key)
            self._prune(now)
        except (OSError, Problem) as error:
            with contextlib.suppress(OSError):
                write_private(state.backup_failure_path(), f"The backup at {now:%Y-%m-%d %H:%M} UTC failed. {error}")
            raise Problem("backup_failed", str(error)) from error
        state.backup_failure_path().unlink(missing_ok=True)
        return path

    def _prune(self, now: datetime) -> None:
        for partial in self.folder.glob(".airside-*.partial"):
            partial.unlink()
        for time, path in [*self.taken("scheduled")[:-1], *self.taken("before-upgrade")[:-1]]:
            if now - time >= self.keep:
                path.unlink()

    def _require_room(self) -> None:
        """The folder may share its disk with the database, so a backup that cannot fit is not begun."""
        for _, last in self.taken("scheduled")[-1:]:
            if shutil.disk_usage(self.folder).free < 1.2 * last.stat().st_size:
                detail = f"There is no room in {self.folder}: free space, or lower AIRSIDE_BACKUP_KEEP_DAYS."
                raise Problem("backup_failed", detail)

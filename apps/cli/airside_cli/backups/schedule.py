"""The backups that Airside takes by itself: on a schedule, and before `airside up` migrates."""

import contextlib
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import Field

from airside_chassis.home import home
from airside_cli.backups import archive
from airside_protocol.problems import Problem

Kind = Literal["scheduled", "before-upgrade"]
_STAMP = "%Y%m%dT%H%M%S.%fZ"


class Schedule(archive.ServerSettings):
    backup_folder: Path = Path("backups")
    backup_every_hours: float = Field(24, ge=0, le=100_000)
    backup_keep_days: float = Field(7, ge=0, le=100_000)
    backup_with_key: bool = True
    backup_before_upgrade: bool = True

    @property
    def folder(self) -> Path:
        return home() / self.backup_folder.expanduser()

    def taken(self, kind: Kind) -> list[tuple[datetime, Path]]:
        """Oldest first. Files with other names are not ours to count or delete."""
        found = []
        for path in self.folder.glob(f"airside-{kind}-*.zip"):
            with contextlib.suppress(ValueError):
                found.append((datetime.strptime(path.name, f"airside-{kind}-{_STAMP}.zip").replace(tzinfo=UTC), path))
        return sorted(found)

    def is_due(self, founded: datetime, now: datetime) -> bool:
        """Counted from the last backup, so that a machine that sleeps still gets its turn."""
        last = max((time for time, _ in self.taken("scheduled")), default=founded)
        return now - last >= timedelta(hours=self.backup_every_hours)

    def take(self, kind: Kind, database_url: str, now: datetime) -> archive.Written:
        """Pruning comes first too: a disk that old backups have filled must not stay full."""
        path = self.folder / f"airside-{kind}-{now.strftime(_STAMP)}.zip"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._prune(now)
            self._require_room()
            written = archive.write(path, database_url, self, with_key=self.backup_with_key)
            self._prune(now)
        except OSError as error:
            detail = f"Could not use {self.folder} ({error.strerror}): check AIRSIDE_BACKUP_FOLDER."
            raise Problem("backup_failed", detail) from error
        return written

    def _prune(self, now: datetime) -> None:
        for partial in self.folder.glob(".airside-*.partial"):
            partial.unlink()
        for time, path in [*self.taken("scheduled")[:-1], *self.taken("before-upgrade")[:-1]]:
            if now - time >= timedelta(days=self.backup_keep_days):
                path.unlink()

    def _require_room(self) -> None:
        """A backup that cannot fit is not begun."""
        for _, last in self.taken("scheduled")[-1:]:
            if shutil.disk_usage(self.folder).free < 1.2 * last.stat().st_size:
                detail = f"There is no room in {self.folder}: free space, or lower AIRSIDE_BACKUP_KEEP_DAYS."
                raise Problem("backup_failed", detail)

"""`airside serve backups`: takes the scheduled backups, and tells the admins when one fails."""

import asyncio
import contextlib
from datetime import UTC, datetime, timedelta

import structlog

from airside_chassis import settings
from airside_chassis.home import write_private
from airside_chassis.service import Service
from airside_cli.backups.schedule import Schedule
from airside_cli.stack import state
from airside_protocol.problems import Problem
from airside_store.notices import admins

log = structlog.get_logger()


async def setup(service: Service) -> None:
    schedule, url = settings.read(Schedule), service.settings.database_url.get_secret_value()
    told_at: datetime | None = None

    async def back_up() -> None:
        nonlocal told_at
        now = datetime.now(UTC)
        if not schedule.is_due(await admins.founded(service.db), now):
            return
        try:
            fault = (await asyncio.to_thread(schedule.take, "scheduled", url, now)).warning
        except Problem as problem:
            fault = problem.detail
        if not fault:
            log.info("backed up", folder=str(schedule.folder))
            state.backup_failure_path().unlink(missing_ok=True)
            told_at = None
            return
        log.error("the scheduled backup failed", reason=fault)
        duty.on_failure()
        with contextlib.suppress(OSError):
            write_private(state.backup_failure_path(), f"The backup at {now:%Y-%m-%d %H:%M} UTC failed. {fault}")
        if told_at is None or now - told_at >= timedelta(days=1):
            await admins.tell(service.db, "The scheduled backup failed", fault)
            told_at = now

    if hours := schedule.backup_every_hours:
        duty = await service.duty("backups", back_up, every=min(hours * 3600 / 10, 600))

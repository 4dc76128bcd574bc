"""The timer behind every deadline, and behind every message that may have been lost."""

import nats.errors

from airside_chassis.service import Service
from airside_protocol import subjects
from airside_scheduler.dispatcher import Dispatcher
from airside_store.machines import leases
from airside_store.tasks import deadlines, dispatch


async def start(service: Service, dispatcher: Dispatcher) -> None:
    db = service.db

    async def sweep() -> None:
        try:
            await service.nats.request(subjects.FRONT_DOOR, timeout=2)
        except nats.errors.Error:
            return  # daemons cannot reach us, so their silence is no fault of theirs
        await leases.note_uptime(db)
        await leases.expire(db)
        if not await deadlines.any_live_task(db):
            return
        await deadlines.fail_over(db)
        await deadlines.mark_unresponsive(db)
        await deadlines.release_due(db)
        for workspace_id in await dispatch.workspaces_with_waiting_tasks(db):
            dispatcher.look_at(workspace_id)
            await deadlines.notice_stranded(db, workspace_id)

    await service.duty("sweep", sweep, every=db.clocks.sweep)

"""Offers tasks as soon as a workspace may have one to run, taking workspaces in turn."""

from typing import Self

from airside_chassis.duties import Duty
from airside_chassis.service import Service
from airside_protocol import subjects
from airside_store.database import Database
from airside_store.tasks import dispatch


class Dispatcher:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._turns: dict[str, None] = {}
        self._duty = Duty("dispatch", self._take_turn, every=3600)

    @classmethod
    async def start(cls, service: Service) -> Self:
        dispatcher = cls(service.db)
        await service.on(subjects.DISPATCH, lambda workspace_id: dispatcher.look_at(workspace_id.decode()), "scheduler")
        service.spawn(dispatcher._duty.run)
        return dispatcher

    def look_at(self, workspace_id: str) -> None:
        self._turns[workspace_id] = None
        self._duty.wake()

    async def _take_turn(self) -> bool:
        if self._turns:
            workspace_id = next(iter(self._turns))
            del self._turns[workspace_id]
            if await dispatch.offer(self._db, workspace_id) == dispatch.OFFERS_PER_TURN:
                self._turns[workspace_id] = None
        return bool(self._turns)

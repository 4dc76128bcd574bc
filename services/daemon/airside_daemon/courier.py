"""Carries one spool to the server: one batch in flight, holding whatever gathered during the last."""

from collections.abc import Callable

import structlog

from airside_daemon.connection import Refused
from airside_daemon.link import Link
from airside_daemon.spool import Entry, Spool
from airside_protocol.reports import Activity, Batch, Failure, Finished, Stored

log = structlog.get_logger()


class Courier:
    def __init__(self, link: Link, spool: Spool, on_dismissed: Callable[[], None]) -> None:
        self._link = link
        self._spool = spool
        self._on_dismissed = on_dismissed
        self._lost = 0
        """How many stored reports the server has since lost, as it does when restored from a backup."""

    async def carry(self) -> None:
        """Returns once the server has the attempt's last report."""
        while not (self._spool.finished and self._spool.drained):
            await self._spool.wait_for_reports()
            await self._deliver(self._spool.batch())

    async def catch_up(self) -> None:
        """After a crash: sends what is left, and learns where the server's numbering stands."""
        while not self._spool.drained:
            await self._deliver(self._spool.batch())
        await self._deliver([])

    async def _deliver(self, entries: list[Entry]) -> None:
        try:
            await self._send(entries)
        except Refused as refused:
            if refused.code == "invalid" and len(entries) > 1:
                for entry in entries:
                    await self._deliver([entry])
            elif refused.code == "invalid" and entries:
                await self._replace(entries[0], refused)
            else:
                self._drop(entries, refused)

    async def _replace(self, entry: Entry, refused: Refused) -> None:
        """One report that the server cannot take must not hold up those behind it."""
        sentence = f"The server refused a report from the daemon: {refused}"
        substitute = (
            Finished(outcome="failed", failure=Failure(code="delivery_failed", message=sentence))
            if entry.is_last
            else Activity(type="error", body=sentence)
        )
        try:
            await self._send([Entry(entry.number, substitute.model_dump_json().encode())])
        except Refused as again:
            self._drop([entry], again)

    def _drop(self, entries: list[Entry], refused: Refused) -> None:
        log.warning("the server takes no reports of this attempt", reason=str(refused))
        if entries:
            self._spool.mark_stored(entries[-1].number)
        self._on_dismissed()

    async def _send(self, entries: list[Entry]) -> None:
        attempt = self._spool.header.attempt
        first = entries[0].number - self._lost if entries else 1
        reports = b",".join(entry.json for entry in entries)

        def batch(secret: str) -> bytes:
            empty = Batch(secret=secret, task_id=attempt.task_id, attempt=attempt.attempt, first=first, reports=[])
            return b'%b,"reports":[%b]}' % (empty.model_dump_json(exclude={"reports"}).encode()[:-1], reports)

        stored = Stored.model_validate_json(await self._link.request("report", batch))
        self._lost += max(first - 1 - stored.count, 0)
        self._spool.mark_stored(stored.count + self._lost)
        if not stored.live:
            self._on_dismissed()

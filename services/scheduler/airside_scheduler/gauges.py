"""Metrics of the queue, the fleet and the event log.

They are read from PostgreSQL at each scrape, so every replica reports the whole: take their `max`, not their sum.
"""

from typing import TYPE_CHECKING

from airside_protocol.failures import POLICIES
from airside_store import gauges
from airside_store.database import Database

if TYPE_CHECKING:
    from airside_chassis.metrics import Metrics

_WAITS = (0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15, 60, 300, 900, 3600, 14400)
_ENDINGS = {"task.completed": "completed", "task.cancelled": "cancelled", "task.retrying": "lost"}


class Gauges:
    def __init__(self, db: Database, metrics: "Metrics", head: int) -> None:
        self._db, self._counted = db, head
        gauge, queue = metrics.gauge, ("workspace", "needs")
        self._tasks = gauge("tasks", "Live tasks, by the machine labels that their agent needs.", *queue, "state")
        self._age = gauge("queue_age_seconds", "The age of the oldest task that waits for a slot.", *queue)
        self._wanted = gauge("slots_wanted", "Slots that movable work would fill now.", *queue)
        self._machines = gauge("machines", "Machines. A lost one let its lease expire.", "state")
        self._slots = gauge("slots", "Slots on machines that take work.")
        self._busy = gauge("slots_busy", "Slots that hold a task.")
        self._outbox = gauge("outbox_events", "Events that are not yet in the log.")
        self._outbox_age = gauge("outbox_age_seconds", "The age of the oldest event in the outbox.")
        self._deliveries = gauge("deliveries_due", "Webhooks and notices that are due to be sent.")
        self._lag = gauge("consumer_lag_events", "Events that a consumer has yet to handle.", "consumer")
        self._lag_age = gauge("consumer_lag_seconds", "The age of the oldest of those events.", "consumer")
        self._attempts = metrics.counter("attempts", "Ended attempts: completed, cancelled or a failure.", "code")
        self._cost = metrics.counter("cost_dollars", "The known cost of tasks, counted as they end.")
        self._dispatch = metrics.histogram("dispatch_seconds", "From queued to the first claim.", buckets=_WAITS)
        for code in (*_ENDINGS.values(), *POLICIES):  # a series must start at zero for its first rise to show
            self._attempts.labels(code)

    async def refresh(self) -> None:
        totals = await gauges.totals(self._db)
        for state in ("online", "draining", "lost", "stopped"):
            self._machines.labels(state).set(totals[state])
        self._slots.set(totals["slots"])
        self._busy.set(totals["busy"])
        self._outbox.set(totals["outbox"])
        self._outbox_age.set(totals["outbox_age"])
        self._deliveries.set(totals["deliveries"])
        for consumer in await gauges.consumer_lags(self._db):
            self._lag.labels(consumer["name"]).set(consumer["events"])
            self._lag_age.labels(consumer["name"]).set(consumer["seconds"])
        await self._measure_queues()
        await self._count_up_to(totals["head"])

    async def _measure_queues(self) -> None:
        queues = await gauges.queues(self._db)
        for gauge in (self._tasks, self._age, self._wanted):
            gauge.clear()
        for queue in queues:
            labels = queue["workspace"], queue["needs"]
            for state in ("waiting", "held", "running"):
                self._tasks.labels(*labels, state).set(queue[state])
            self._age.labels(*labels).set(queue["oldest"])
            self._wanted.labels(*labels).set(queue["wanted"])

    async def _count_up_to(self, head: int) -> None:
        for change in await gauges.task_changes(self._db, self._counted, head):
            if change["type"] != "task.dispatched":
                self._attempts.labels(change["code"] or _ENDINGS.get(change["type"], "lost")).inc()
                self._cost.inc(max(change["dollars"] or 0, 0))
            elif change["waited"] is not None:
                self._dispatch.observe(change["waited"])
        self._counted = head

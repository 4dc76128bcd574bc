"""Fires autopilots, wakes waiting parents, and keeps usage and budgets up to date."""

from functools import partial

from airside_chassis.service import Service
from airside_store.autopilots import firing
from airside_store.budgets import catalog, enforcing, usage
from airside_store.issues import parents

_FIRING_WORKERS = 2
"""So that this process and PostgreSQL both have work when many autopilots are due at once."""


async def start(service: Service) -> None:
    db, sweep = service.db, service.db.clocks.sweep
    for _ in range(_FIRING_WORKERS):
        await service.duty("autopilots", partial(firing.fire_due, db), every=sweep)
    await service.duty("budgets", partial(enforcing.watch, db), every=sweep, on=catalog.WATCH)
    await service.duty("usage", partial(usage.fold, db), every=5 * sweep)
    await service.duty("parents", partial(parents.wake_abandoned, db), every=5 * sweep)

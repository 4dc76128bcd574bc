"""Tells daemons when an issue has closed or a repository has changed, so that they free disk or run its setup."""

from airside_chassis.service import Service
from airside_store.machines import upkeep


async def start(service: Service) -> None:
    await service.consume("upkeep", upkeep.EVENTS, upkeep.nudge)

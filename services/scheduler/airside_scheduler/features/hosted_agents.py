"""Sends prompts to the apps that host agents, and ends the tasks of those that fall silent."""

from functools import partial

from airside_chassis.service import Service
from airside_store.agents import hosted


async def start(service: Service) -> None:
    await service.consume("hosted-agents", ["hosted.%"], hosted.forward)
    give_up = partial(hosted.give_up_on_silent, service.db)
    await service.duty("silent-apps", give_up, every=service.db.clocks.hosted_silence / 30)

"""The connectors' duties."""

from airside_chassis.service import Service


async def setup(service: Service) -> None:
    pass

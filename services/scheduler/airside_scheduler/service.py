"""The scheduler's duties."""

from airside_chassis.discovery import modules_in
from airside_chassis.service import Service
from airside_scheduler import daemon_requests, features, machine_sign_in, sweeps
from airside_scheduler.dispatcher import Dispatcher


async def setup(service: Service) -> None:
    machine_sign_in.listen(service)
    daemon_requests.listen(service)
    await sweeps.start(service, await Dispatcher.start(service))
    for feature in modules_in(features):
        await feature.start(service)

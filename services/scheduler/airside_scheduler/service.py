"""The scheduler's duties."""

from airside_chassis.discovery import modules_in
from airside_chassis.service import Service
from airside_scheduler import daemon_requests, features, machine_sign_in, sweeps
from airside_scheduler.dispatcher import Dispatcher
from airside_scheduler.gauges import Gauges
from airside_store.events import log


async def setup(service: Service) -> None:
    await machine_sign_in.listen(service)
    await daemon_requests.listen(service)
    await sweeps.start(service, await Dispatcher.start(service))
    if service.metrics:
        gauges = Gauges(service.db, service.metrics, (await log.bounds(service.db))["head"])
        service.metrics.refreshers.append(gauges.refresh)
    for feature in modules_in(features):
        await feature.start(service)

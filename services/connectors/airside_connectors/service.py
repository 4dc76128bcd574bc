"""The connectors' duties. Adapters and the HTTP client are imported only once something needs them."""

import functools
from typing import Any

from airside_chassis import connector_calls
from airside_chassis.service import Service
from airside_connectors.holding import Holder
from airside_protocol.connectors import POLL, WAKE
from airside_store.connectors import relay


async def setup(service: Service) -> None:
    holder = Holder(service)
    holding = await service.duty("connectors", holder.reconcile, every=2.5 * service.db.clocks.sweep)
    service.spawn(holder.stop_with_service)

    def wake(connector_id: bytes) -> None:
        if connector_id:
            holder.wake(connector_id, "intake", "reply", "publish")
        else:
            holding.wake()

    @functools.cache
    def calls() -> Any:
        from airside_connectors.calls import Calls

        return Calls(service)

    await service.on(WAKE, wake)
    await service.on(POLL, lambda connector_id: holder.wake(connector_id, "poll"))
    await connector_calls.serve(service, lambda name, arguments: calls().answer(name, arguments))
    await service.consume("connector-replies", relay.EVENT_TYPES, relay.relay)

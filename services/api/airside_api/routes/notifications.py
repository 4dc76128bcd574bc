"""What reaches the caller outside Airside: by email, web push and Apprise."""

import base64
from typing import Annotated

from fastapi import Depends, FastAPI, Request, Response

from airside_api.callers import Member
from airside_api.routing import Paging, make_router, no_content, reply
from airside_chassis import settings
from airside_chassis.notices import NoticeSettings
from airside_chassis.service import Service
from airside_protocol.resources.base import Page
from airside_protocol.resources.notices import Notifications, NotificationsPatch, PushKey, PushSubscription
from airside_protocol.resources.webhooks import Delivery
from airside_store.notices import channels, deliveries

router = make_router("notifications")


async def start(_: Service, app: FastAPI) -> None:
    app.state.notice_settings = settings.read(NoticeSettings)


async def _settings(request: Request) -> NoticeSettings:
    chosen: NoticeSettings = request.app.state.notice_settings
    return chosen


Outbound = Annotated[NoticeSettings, Depends(_settings)]


@router.get("/notifications", response_model=Notifications)
async def show_notifications(caller: Member, outbound: Outbound) -> Response:
    return reply(await channels.show(caller, by_email=outbound.smtp_url is not None))


@router.patch("/notifications", response_model=Notifications)
async def edit_notifications(caller: Member, outbound: Outbound, body: NotificationsPatch) -> Response:
    async with caller.write() as tx:
        await channels.update(tx, body)
    return await show_notifications(caller, outbound)


@router.post("/notifications/test", status_code=204)
async def send_test_notice(caller: Member) -> Response:
    """Put a `notice` in the caller's inbox, and so on each channel that carries that type."""
    async with caller.write() as tx:
        tx.as_system().emit("notice", to=[caller.actor_id], title="Test notice", body="Notices reach you here.")
    return no_content()


@router.get("/notifications/deliveries", response_model=Page[Delivery])
async def list_own_deliveries(caller: Member, window: Paging) -> Response:
    return reply(await deliveries.of_member(caller, window))


@router.get("/push-key")
async def show_push_key(_: Member, outbound: Outbound) -> PushKey:
    """The `applicationServerKey` with which a browser subscribes."""
    return {"public_key": base64.urlsafe_b64encode(outbound.push_public_key).decode().rstrip("=")}


@router.post("/push-subscriptions", status_code=204)
async def add_push_subscription(caller: Member, outbound: Outbound, body: PushSubscription) -> Response:
    async with caller.write() as tx:
        await channels.add_browser(tx, body, outbound.outbound_allow)
    return no_content()


@router.delete("/push-subscriptions", status_code=204)
async def remove_push_subscription(caller: Member, endpoint: str) -> Response:
    await channels.remove_browser(caller, endpoint)
    return no_content()

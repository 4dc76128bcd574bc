"""Outgoing webhooks and their logs."""

from fastapi import Response

from airside_api.callers import Admin
from airside_api.routes.notifications import Outbound
from airside_api.routing import Paging, make_router, no_content, reply, with_fields
from airside_protocol.resources.base import Page
from airside_protocol.resources.webhooks import Delivery, Webhook, WebhookCreate, WebhookPatch, WebhookWithSecret
from airside_store.notices import deliveries, webhooks

router = make_router("webhooks")


@router.get("/webhooks", response_model=Page[Webhook])
async def list_webhooks(caller: Admin, window: Paging) -> Response:
    return reply(await webhooks.page(caller, window))


@router.post("/webhooks", status_code=201, response_model=WebhookWithSecret)
async def add_webhook(caller: Admin, outbound: Outbound, body: WebhookCreate) -> Response:
    async with caller.write() as tx:
        webhook_id, secret = await webhooks.create(tx, body, outbound.outbound_allow)
        return reply(with_fields((await webhooks.find(tx, webhook_id))["resource"], secret=secret), 201)


@router.get("/webhooks/{name}", response_model=Webhook)
async def show_webhook(caller: Admin, name: str) -> Response:
    return reply((await webhooks.find(caller, name))["resource"])


@router.patch("/webhooks/{name}", response_model=Webhook)
async def edit_webhook(caller: Admin, outbound: Outbound, name: str, body: WebhookPatch) -> Response:
    async with caller.write() as tx:
        webhook = await webhooks.find(tx, name)
        await webhooks.update(tx, webhook, body, outbound.outbound_allow)
        return reply((await webhooks.find(tx, webhook["id"]))["resource"])


@router.delete("/webhooks/{name}", status_code=204)
async def remove_webhook(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        await webhooks.remove(tx, await webhooks.find(tx, name))
    return no_content()


@router.post("/webhooks/{name}/secret", response_model=WebhookWithSecret)
async def rotate_webhook_secret(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        webhook = await webhooks.find(tx, name)
        return reply(with_fields(webhook["resource"], secret=await webhooks.rotate_secret(tx, webhook)))


@router.post("/webhooks/{name}/test", status_code=202, response_model=Delivery)
async def ping_webhook(caller: Admin, name: str) -> Response:
    async with caller.write() as tx:
        webhook = await webhooks.find(tx, name)
        return reply(await deliveries.queue(tx, webhook["id"], "webhook.test", {"name": webhook["name"]}), 202)


@router.get("/webhooks/{name}/deliveries", response_model=Page[Delivery])
async def list_webhook_deliveries(caller: Admin, name: str, window: Paging) -> Response:
    return reply(await deliveries.of_webhook(caller, (await webhooks.find(caller, name))["id"], window))


@router.post("/webhooks/{name}/deliveries/{id}/retry", status_code=202, response_model=Delivery)
async def retry_webhook_delivery(caller: Admin, name: str, id: str) -> Response:
    async with caller.write() as tx:
        return reply(await deliveries.retry(tx, (await webhooks.find(tx, name))["id"], id), 202)

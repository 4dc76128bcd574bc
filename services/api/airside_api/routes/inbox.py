"""The caller's inbox, and their subscriptions to issues."""

from typing import Annotated

from fastapi import Path, Response

from airside_api.callers import Member
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.notices import InboxChange, InboxCount, Notice, NoticePatch, Subscription
from airside_store.database import Caller
from airside_store.issues import records as issues
from airside_store.notices import inbox

router = make_router("inbox")

NoticeId = Annotated[int, Path(ge=0, lt=2**63)]


@router.get("/inbox", response_model=Page[Notice])
async def list_notices(caller: Member, window: Paging, unread: bool = False, archived: bool = False) -> Response:
    return reply(await inbox.page(caller, window, unread=unread, archived=archived))


@router.get("/inbox/count", response_model=InboxCount)
async def count_notices(caller: Member) -> Response:
    return reply(await inbox.count(caller))


@router.post("/inbox/read", response_model=InboxCount)
async def read_notices(caller: Member, body: InboxChange | None = None) -> Response:
    async with caller.write() as tx:
        await inbox.mark_all(tx, body or {}, archive=False)
        return reply(await inbox.count(tx))


@router.post("/inbox/archive", response_model=InboxCount)
async def archive_notices(caller: Member, body: InboxChange | None = None) -> Response:
    async with caller.write() as tx:
        await inbox.mark_all(tx, body or {}, archive=True)
        return reply(await inbox.count(tx))


@router.get("/inbox/{id}", response_model=Notice)
async def show_notice(caller: Member, id: NoticeId) -> Response:
    return reply(await inbox.show(caller, id))


@router.patch("/inbox/{id}", response_model=Notice)
async def mark_notice(caller: Member, id: NoticeId, body: NoticePatch) -> Response:
    async with caller.write() as tx:
        await inbox.mark(tx, id, body)
        return reply(await inbox.show(tx, id))


@router.get("/issues/{key}/subscription", response_model=Subscription)
async def show_subscription(caller: Member, key: str) -> Response:
    return reply(await inbox.subscription(caller, (await issues.find(caller, key))["id"]))


async def _subscribe(caller: Caller, key: str, subscribed: bool) -> Response:
    async with caller.write() as tx:
        issue_id = (await issues.find(tx, key))["id"]
        await inbox.subscribe(tx, issue_id, subscribed)
        return reply(await inbox.subscription(tx, issue_id))


@router.put("/issues/{key}/subscription", response_model=Subscription)
async def subscribe(caller: Member, key: str) -> Response:
    return await _subscribe(caller, key, True)


@router.delete("/issues/{key}/subscription", response_model=Subscription)
async def unsubscribe(caller: Member, key: str) -> Response:
    return await _subscribe(caller, key, False)

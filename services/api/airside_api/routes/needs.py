"""What waits on the caller."""

from fastapi import Response

from airside_api.callers import Member
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.needs import Need
from airside_store import needs

router = make_router("needs")


@router.get("/needs-you", response_model=Page[Need])
async def list_needs(caller: Member, window: Paging) -> Response:
    """Oldest first."""
    return reply(await needs.page(caller, window))

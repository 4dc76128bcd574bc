"""Comments."""

from fastapi import Response

from airside_api.callers import Colleague
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.comments import Comment, CommentCreate
from airside_store.comments import posting
from airside_store.issues import records as issues

router = make_router("comments")


@router.get("/issues/{key}/comments", response_model=Page[Comment])
async def list_comments(caller: Colleague, key: str, window: Paging) -> Response:
    return reply(await posting.page(caller, (await issues.find(caller, key))["id"], window))


@router.post("/issues/{key}/comments", status_code=201, response_model=Comment)
async def post_comment(caller: Colleague, key: str, body: CommentCreate) -> Response:
    async with caller.write() as tx:
        comment_id = await posting.post(tx, await issues.lock(tx, key), body)
    return reply(await posting.show(caller, comment_id), 201)
